"""Against gold: `calibrated` beside `agg`, and the audit's flags, queue and CROWDLAB.

python benchmarks/quality.py
"""

import warnings

import numpy as np
import pandas as pd
from common import crowd_sets, data_folder, load_task, quality

from softcrowd import audit, soft_labels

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


def both(votes: pd.DataFrame, gold: pd.Series) -> list[float]:
    return [score for method in ("agg", "calibrated") for score in quality(soft_labels(votes, method), gold)]


def with_gold(votes: pd.DataFrame, gold: pd.Series) -> list[float]:
    """On four fifths of the gold items, without and with the other fifth given."""
    given = gold.sample(frac=0.2, random_state=0)
    return [
        s
        for known in (None, given)
        for s in quality(soft_labels(votes, "calibrated", gold=known), gold.drop(given.index))
    ]


table = pd.DataFrame({name: both(votes, gold) for name, votes, gold in eight + others}).T
table.loc["mean of the eight"] = table[:8].mean()
table.loc["all ten, 3 votes an item"] = np.mean([both(*one[1:]) for one in thinned], axis=0)
print(table.set_axis(["agg %", "agg NLL", "calibrated %", "calibrated NLL"], axis=1).round(3))
print(
    "calibrated without and with a fifth of the gold:", np.mean([with_gold(*one[1:]) for one in eight], axis=0).round(3)
)

rows = {}
for name, votes, gold in eight:
    result, known = audit(votes), votes[votes["item"].isin(gold.index)]
    right = (known["label"] == known["item"].map(gold)).groupby(known["annotator"]).agg(["mean", "size"])
    flagged = result.annotators.set_index("annotator")["flag"] != ""
    poor, good = right.index[(right["mean"] < 0.6) & (right["size"] >= 20)], right.index[right["mean"] >= 0.8]
    queue = result.items[result.items["item"].isin(gold.index)].sort_values("relabel_rank")
    wrong = (queue["label"] != queue["item"].map(gold)).to_numpy()
    rows[name] = {
        "flagged": f"{flagged.sum()} of {len(flagged)}",
        "hits (under 60%)": f"{flagged[poor].sum()} of {len(poor)}",
        "false alarms (80% up)": f"{flagged[good].sum()} of {len(good)}",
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
