"""The audit of the public crowds, held against gold that it never sees.

python benchmarks/audits.py
"""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from common import crowd_sets, data_folder

from softcrowd import audit, soft_labels

warnings.simplefilter("ignore")
rows = {}
for name, votes, gold in crowd_sets():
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

# On subjective tasks: three votes an item (two of three) predict its others, with and without whom the audit excludes.
rows = {}
for folder in sorted((data_folder() / "opinions").iterdir()):
    votes, losses = pd.read_csv(folder / "votes.csv"), []
    people = audit(votes).annotators
    left_out = {"all": [], "as advised": people["annotator"][people["exclude"]]}
    left_out["without every flag"] = people["annotator"][people["flag"] != ""]
    for seed, target in product(range(3), ("truth", "opinions")):
        cast = votes.sample(frac=1, random_state=seed)
        is_seen = cast.groupby("item").cumcount() < (cast.groupby("item")["item"].transform("size") - 1).clip(upper=3)
        seen, held, shares = cast[is_seen], cast[~is_seen], votes["label"].value_counts(normalize=True).sort_index()
        for name, names in left_out.items():
            soft = soft_labels(seen[~seen["annotator"].isin(names)], target=target, classes=shares.index)
            soft = soft.reindex(held["item"]).fillna(shares).to_numpy()
            chance = soft[range(len(held)), shares.index.get_indexer(held["label"])]
            losses.append((target, name, -np.log(0.99 * chance + 0.01 / len(shares)).mean()))
    means = pd.DataFrame(losses).groupby([0, 1], sort=False)[2].mean().round(4)
    rows[folder.name] = {("people", name): len(names) for name, names in left_out.items() if name != "all"} | dict(
        means
    )
print(pd.DataFrame(rows).T.to_string())

cifar = data_folder() / "cifar10s"
votes, gold = pd.read_csv(cifar / "annotations.csv"), pd.read_parquet(cifar / "train.parquet").set_index("item")["gold"]
for name, cast in (("all votes", votes), ("first two", votes.groupby("item").head(2))):
    items = audit(cast, probs=pd.read_csv(cifar / "model_probs.csv", index_col=0)).items.set_index("item")
    print(
        f"cifar10s, {name}:",
        {column: (items[column] == gold[items.index]).mean().item() for column in ("label_majority", "label")},
    )
