"""Against gold: `calibrated` beside other methods, the choice of its discounts, and the audit.

python benchmarks/quality.py
"""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from common import crowd_sets, data_folder, load_task, quality

from softcrowd import audit, read_votes, soft_labels
from softcrowd.labels.crowd import crowd_of
from softcrowd.labels.methods.calibrated import DISCOUNTS, Committee
from softcrowd.labels.registry import run

METHODS = ("agg", "ebcc", "bwa", "calibrated")
CHOICES = list(product((0.1, 0.2, 0.3, 0.4, 0.5), (0.35, 0.45, 0.55, 0.65, 0.75)))

warnings.simplefilter("ignore")
cifar, pos, eight = data_folder() / "cifar10s", load_task("pos"), list(crowd_sets())
images = (
    "cifar10s",
    pd.read_csv(cifar / "annotations.csv"),
    pd.read_parquet(cifar / "train.parquet").set_index("item")["gold"],
)
others = [("pos", pos.votes, pos.items.set_index("item")["gold"]), images]
thinned = [
    (name, votes.sample(frac=1, random_state=0).groupby("item").head(3), gold) for name, votes, gold in eight + others
]


def by_method(votes: pd.DataFrame, gold: pd.Series) -> list[float]:
    return [score for method in METHODS for score in quality(soft_labels(votes, method), gold)]


def with_gold(votes: pd.DataFrame, gold: pd.Series) -> list[float]:
    """On four fifths of the gold items, without and with the other fifth given."""
    given = gold.sample(frac=0.2, random_state=0)
    return [
        s
        for known in (None, given)
        for s in quality(soft_labels(votes, "calibrated", gold=known), gold.drop(given.index))
    ]


def by_discounts(votes: pd.DataFrame, gold: pd.Series) -> list[float]:
    """The NLL for each of the CHOICES."""
    crowd, gold = crowd_of(read_votes(votes)), gold.astype("str").rename(str)
    committee = Committee(crowd, run(crowd, "ebcc"), run(crowd, "bwa"))
    frames = (pd.DataFrame(committee.soft_labels(choice), crowd.items, crowd.classes) for choice in CHOICES)
    return [quality(soft, gold)[1] for soft in frames]


table = pd.DataFrame({name: by_method(votes, gold) for name, votes, gold in eight + others}).T
table.loc["mean of the eight"] = table[:8].mean()
table.loc["all ten, 3 votes an item"] = np.mean([by_method(*one[1:]) for one in thinned], axis=0)
print(
    table.set_axis([f"{method} {score}" for method in METHODS for score in ("%", "NLL")], axis=1).round(3).to_string()
)
print(
    "calibrated without and with a fifth of the gold:", np.mean([with_gold(*one[1:]) for one in eight], axis=0).round(3)
)

losses = np.array([by_discounts(*one[1:]) for one in eight])
chosen = (losses.sum(axis=0) - losses).argmin(axis=1)
print(f"Discounts in use: {DISCOUNTS}. Chosen without each of the eight:", [CHOICES[choice] for choice in chosen])
print(f"Mean NLL of the sets left out: {losses[np.arange(len(eight)), chosen].mean():.3f}")

rows = {}
for name, votes, gold in eight:
    result, known = audit(votes), votes[votes["item"].isin(gold.index)]
    right = (known["label"] == known["item"].map(gold)).groupby(known["annotator"]).agg(["mean", "size"])
    people = result.annotators.set_index("annotator")
    flagged, tested = (
        people["flag"] != "",
        people.join(right[right["size"] >= 20], how="inner").dropna(subset="quality_low"),
    )
    poor, good = right.index[(right["mean"] < 0.6) & (right["size"] >= 20)], right.index[right["mean"] >= 0.8]
    covered = tested["mean"].between(tested["quality_low"], tested["quality_high"])
    queue = result.items[result.items["item"].isin(gold.index)].sort_values("relabel_rank")
    wrong = (queue["label"] != queue["item"].map(gold)).to_numpy()
    rows[name] = {
        "flagged": f"{flagged.sum()} of {len(flagged)}",
        "hits (under 60%)": f"{flagged[poor].sum()} of {len(poor)}",
        "false alarms (80% up)": f"{flagged[good].sum()} of {len(good)}",
        "gold score in the interval": f"{covered.sum()} of {len(covered)}",
        "errors in the first tenth": f"{wrong[: len(wrong) // 10].sum() / wrong.sum():.0%}",
    }
print(pd.DataFrame(rows).T.to_string())

_, votes, gold = images
for name, cast in (("all votes", votes), ("first two", votes.groupby("item").head(2))):
    items = audit(cast, probs=pd.read_csv(cifar / "model_probs.csv", index_col=0)).items.set_index("item")
    print(
        f"cifar10s, {name}:",
        {column: (items[column] == gold[items.index]).mean().item() for column in ("label_majority", "label")},
    )
