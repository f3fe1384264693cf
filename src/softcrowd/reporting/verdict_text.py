"""A task's verdict in words."""

from dataclasses import dataclass

import pandas as pd

from softcrowd.evaluation.advice import CLEAR, LEAST_KEPT, TRADE_OFF
from softcrowd.evaluation.metrics import CLL, F1, Metric
from softcrowd.reporting.captions import method_name
from softcrowd.training.tally import Tally

_FEW_GROUPS = 10


@dataclass(frozen=True)
class Words:
    """The ``headline`` names the ``choice`` and how sure it is."""

    choice: str
    headline: str
    reasons: list[str]
    caveats: list[str]


def verdict_words(table: pd.DataFrame, shares: pd.DataFrame) -> Words:
    """From one task's rows of the tables verdict and class_shares."""
    first = table.iloc[0]
    choice, name, baseline = first["choice"], method_name(first["choice"]), method_name(first["baseline"])
    tested = table.dropna(subset="cll_low").set_index("method", drop=False)
    ahead = tested[(tested["cll_low"] > 0) | (tested["f1_low"] > 0)]
    described = [choice]
    if first["certainty"] == CLEAR and choice == first["baseline"]:
        headline, reasons = f"train on {name}", ["This is clear: every other method is clearly worse on F1 or CLL."]
    elif first["certainty"] == CLEAR:
        headline, reasons = f"train on {name}", [f"Its lead over {baseline} is clear."]
        if others := [method_name(method) for method in ahead["method"] if method != choice]:
            reasons.append(f"Also clearly ahead of {baseline} on F1 or CLL: {', '.join(others)}.")
    elif first["certainty"] == TRADE_OFF:
        headline = f"a trade-off: {name} for probabilities, {method_name(first['best_f1'])} for F1"
        reasons = [
            f"Whatever clearly beats {baseline} on one metric measures worse on the other. We would take {name}, "
            "which has the best CLL."
        ]
        described += [first["best_f1"], *ahead["method"][:1]]
    else:
        headline = f"no clear difference; {name} is the best guess"
        cause = f"No method is a clear winner over {baseline}."
        if tested.empty:
            cause = f"A comparison with {baseline} needs two or more seeds that did not diverge."
        reasons = [f"{cause} {name} has the best CLL of those that are not clearly worse, but that may be chance."]
    if choice == first["baseline"] and len(tested):
        described.append(tested["cll_gain"].idxmax())
    reasons[1:1] = [_against(tested.loc[method]) for method in dict.fromkeys(described) if method in tested.index]

    caveats = _lost_runs(table)
    if shares["seeds"].max() == 0:
        return Words(
            choice, f"every run diverged, so {name} is only a default", ["Try a lower learning_rate."], caveats
        )
    own, is_tested = shares.set_index("method").loc[choice], shares["cll_low"].notna().any()
    beats = (shares["cll_low"] if is_tested else shares["cll_gain"]) > 0
    blind = f"always predicting the class shares (CLL {own['shares_cll']:.3f})"
    if not beats.any():
        headline = f"no model {'clearly ' if is_tested else ''}beats the class shares; {name} is the best guess"
        caveats.insert(
            0,
            f"No model is {'clearly ' if is_tested else ''}better than {blind}. So the choice of labels says little "
            "here: first try more items, another pretrained model or fine-tuning.",
        )
    elif not beats[shares["method"] == choice].all():
        caveats.insert(0, f"The models of {name} are not clearly better than {blind}.")
    else:
        reasons.append(f"{name}'s CLL of {own['shares_cll'] - own['cll_gain']:.3f} beats {blind}.")
    return Words(choice, headline, reasons, caveats)


def _against(row: pd.Series) -> str:
    baseline, name = method_name(row["baseline"]), method_name(row["method"])
    return f"Against {baseline}, {name}'s {_gain(row, CLL)}, and its {_gain(row, F1)}."


def _gain(row: pd.Series, metric: Metric) -> str:
    name, digits, unit = metric.title, metric.digits, " points" if metric.scale == 100 else ""
    gain, low, high = (metric.scale * row[f"{metric.name}_{part}"] for part in ("gain", "low", "high"))
    way = "better" if gain >= 0 else "worse"
    low, high = (low, high) if gain >= 0 else (-high, -low)
    unclear = ", so not clearly" if low <= 0 else ""
    interval = f"{100 * (1 - row['alpha']):g}% interval {low:.{digits}f} to {high:.{digits}f}{unclear}"
    return f"{name} is {abs(gain):.{digits}f}{unit} {way} ({interval})"


def _lost_runs(table: pd.DataFrame) -> list[str]:
    first = table.iloc[0]
    lost = {first["baseline"]: first["baseline_diverged"], **dict(zip(table["method"], table["diverged"], strict=True))}
    counts = ", ".join(f"{count} of {method_name(method)}" for method, count in lost.items() if count)
    if not counts:
        return []
    return [
        f"Some runs diverged: {counts}. The others may flatter a method, so one that kept under "
        f"{LEAST_KEPT:.0%} of its seeds cannot win. Try a lower learning_rate."
    ]


def data_words(tally: Tally) -> list[str]:
    """What was trained and scored on, and what ties and groups did to that."""
    words = [f"{tally.voted:,} training items and {tally.test:,} test items."]
    if tally.voted_ties:
        unscored = f" {tally.unjudged:,} of them have no gold, and never count in validation." if tally.unjudged else ""
        words.append(f"The votes tie on {tally.voted_ties:,} training items.{unscored}")
    else:
        words.append("No training item's votes tie.")
    if tally.test_ties:
        words.append(f"The votes tie on {tally.test_ties:,} test items, which are left out of the scores.")
    if tally.test_groups == 1:
        words.append("The test set is one group, so the verdict holds for that group alone.")
    elif tally.test_groups:
        few = " So few groups give wide intervals." if tally.test_groups < _FEW_GROUPS else ""
        words.append(f"The test items come in {tally.test_groups:,} groups, which are resampled whole.{few}")
    return words


def heatmap_words(table: pd.DataFrame, tests: pd.DataFrame) -> str:
    """Why the heatmaps seem to disagree with the verdict, if they do."""
    first, shown = table.iloc[0], tests[tests["in_heatmap"]]
    own, name = shown[shown["method"] == first["choice"]], method_name(first["choice"])
    baseline, outcomes = method_name(first["baseline"]), ["outcome", "outcome_paired"]
    if first["certainty"] != CLEAR and (shown[outcomes] != 0).any(axis=None):
        return (
            "The heatmaps show differences, yet the verdict is not clear. They ask whether other seeds would agree, "
            f"on this one test set. The verdict also asks whether other test items would, and compares with {baseline}."
        )
    if first["certainty"] != CLEAR:
        return ""
    if own.empty:
        return f"{name} is not in the heatmaps, which show only the methods that Agg averages."
    if (own[outcomes] < 0).any(axis=None):
        return f"Another method beats {name} in a cell. The verdict compares with {baseline}, and puts the CLL first."
    if not (own["outcome"] > 0).any():
        return (
            f"The verdict is clear, yet {name} wins no Mann-Whitney test. That test ranks the seeds' scores without "
            f"pairing them, so it needs a larger gap or more seeds. The verdict pairs them, against {baseline}."
        )
    return ""
