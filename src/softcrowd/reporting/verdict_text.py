"""A task's verdict in words."""

from dataclasses import dataclass

import pandas as pd

from softcrowd.evaluation.advice import CLEAR, LEAST_KEPT, NEGLIGIBLE, TRADE_OFF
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
    first, caveats = table.iloc[0], _lost_runs(table)
    choice, name = first["choice"], method_name(first["choice"])
    if shares["seeds"].max() == 0:
        return Words(
            choice, f"every run diverged, so {name} is only a default", ["Try a lower learning_rate."], caveats
        )
    headline, reasons = _choice(table)
    own, bound = shares.set_index("method").loc[choice], "low" if shares["cll_low"].notna().any() else "gain"
    beats, clearly = shares[f"cll_{bound}"] > 0, "clearly " if bound == "low" else ""
    blind = (
        f"always predicting the class shares ({own['cll_with_offsets']:.3f} against "
        f"{own['shares_cll_with_offsets']:.3f}, once both have an offset for each class)"
    )
    if not beats.any():
        what = "no model's probabilities {}beat" if (shares[f"f1_{bound}"] > 0).any() else "no model {}beats"
        headline = f"{what.format(clearly)} the class shares; {name} is the best guess"
        caveats.insert(
            0,
            f"{name}'s CLL, like every other, does not {clearly}beat {blind}. So the choice of labels says little "
            "here: first try more items, another pretrained model or fine-tuning.",
        )
    elif not beats[shares["method"] == choice].all():
        caveats.insert(0, f"{name}'s CLL does not {clearly}beat {blind}.")
    else:
        reasons.append(f"{name}'s CLL {clearly}beats {blind}.")
    return Words(choice, headline, reasons, [*caveats, *_shift(own, name)])


def _choice(table: pd.DataFrame) -> tuple[str, list[str]]:
    """The headline, and the reasons for it."""
    first, tested = table.iloc[0], table.dropna(subset="cll_low").set_index("method", drop=False)
    choice, name, baseline = first["choice"], method_name(first["choice"]), method_name(first["baseline"])
    ahead = tested[(tested["cll_low"] > 0) | (tested["f1_low"] > 0)]["method"].tolist()
    # The chart shows any method whose CLL measures better than the choice's, so the words must too.
    best = [tested["cll_gain"].idxmax()] if len(tested) else []
    headline, reasons, described = f"train on {name}", [], [choice, *best]
    if first["certainty"] == CLEAR and choice == first["baseline"]:
        reasons = ["Every other method is clearly worse on F1 or CLL."]
    elif first["certainty"] == TRADE_OFF:
        headline = f"a trade-off: {name} for probabilities, {method_name(first['best_f1'])} for F1"
        reasons = [
            f"Whatever clearly beats {baseline} on one metric measures worse on the other. We would take {name}, "
            "which has the best CLL."
        ]
        described = [choice, first["best_f1"], *ahead[:1]]
    elif first["certainty"] != CLEAR:
        headline = f"no clear difference; {name} is the best guess"
        cause = f"No method is a clear winner over {baseline}."
        if tested.empty:
            cause = f"A comparison with {baseline} needs two or more seeds that did not diverge."
        reasons = [f"{cause} {name} has the best CLL of those that are not clearly worse, but that may be chance."]
    reasons += [_against(tested.loc[method]) for method in dict.fromkeys(described) if method in tested.index]
    if first["certainty"] == CLEAR and choice != first["baseline"]:
        if best != [choice]:
            reasons[-1] += f" It is not chosen, since {_passed_over(tested.loc[best[0]], baseline)}."
        if others := [method_name(method) for method in ahead if method not in described]:
            reasons.append(f"Also clearly ahead of {baseline} on F1 or CLL: {', '.join(others)}.")
    return headline, reasons


def _passed_over(row: pd.Series, baseline: str) -> str:
    if row["f1_gain"] < -NEGLIGIBLE["f1"]:
        return f"its F1 measures over half a point below that of {baseline}"
    return "too many of its runs diverged" if row["cll_low"] > 0 else "its lead on CLL may be chance"


def _against(row: pd.Series) -> str:
    baseline, name = method_name(row["baseline"]), method_name(row["method"])
    return f"Against {baseline}, {name}'s {_gain(row, CLL)}, and its {_gain(row, F1)}."


def _gain(row: pd.Series, metric: Metric) -> str:
    form, unit = f"+z.{metric.digits}f", " points" if metric.scale == 100 else ""
    gain, low, high = (metric.scale * row[f"{metric.name}_{part}"] for part in ("gain", "low", "high"))
    way = "clearly better" if low > 0 else "clearly worse" if high < 0 else "too close to call"
    interval = f"{100 * (1 - row['alpha']):g}% interval {low:{form}} to {high:{form}}"
    return f"{metric.title} is {way} (gain {gain:{form}}{unit}, {interval})"


def _shift(own: pd.Series, name: str) -> list[str]:
    """``own`` is the choice's row of class_shares."""
    if not own["shifted_class"]:
        return []
    explained = own["cll"] - own["cll_with_offsets"]
    cost = f"That explains {explained:.3f} of {name}'s CLL of {own['cll']:.3f}: an offset for each class takes it away."
    return [
        f"The class shares have shifted: '{own['shifted_class']}' is {own['training_share']:.0%} in training and "
        f"{own['test_share']:.0%} in the test set. "
        + (cost if explained >= NEGLIGIBLE["cll"] else f"That explains next to none of {name}'s CLL.")
    ]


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


def subset_words(curve: pd.DataFrame, performance: pd.DataFrame) -> str:
    """Why the curve does not end at the table's figure."""
    if curve.empty:
        return ""
    end, agg = curve[curve["metric"] == CLL.name].iloc[-1], performance.set_index("method").loc["agg"]
    if end["runs"] == agg["runs"]:
        return ""
    return (
        f"The curves below end at Agg. To save runs they use {end['runs']:.0f} of its {agg['runs']:.0f} seeds, so its "
        f"CLL is {end['mean']:.3f} there, and {agg['cll_mean']:.3f} in the tables and the verdict."
    )
