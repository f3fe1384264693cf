"""What the audit says that the public panels of judges are worth, held against gold that it never sees.

python benchmarks/panels.py [--gold 150] [--draws 5]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from common import data_folder

from softcrowd import read_votes
from softcrowd.curation.panel import panel_worth

SCHEMES = {"trec_relevance": ("single", "ordinal"), "summeval_coherence": ("single", "ordinal")}


def error(votes: pd.DataFrame, truth: pd.Series, scheme: str) -> float:
    """Of the mean on a scale, and else of the majority, with ties and unanswered items settled by lot."""
    if scheme == "ordinal":
        means = votes["label"].astype(float).groupby(votes["item"]).mean().reindex(truth.index)
        return (means.fillna(truth.astype(float).mean()) - truth.astype(float)).abs().mean()
    counts = pd.crosstab(votes["item"], votes["label"]).reindex(index=truth.index, columns=truth.unique(), fill_value=0)
    top = counts.eq(counts.max(axis=1), axis=0).to_numpy()
    return 1 - (top[np.arange(len(truth)), counts.columns.get_indexer(truth)] / top.sum(axis=1)).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gold", type=int, default=150)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for folder in sorted((data_folder() / "judges").iterdir()):
        truth = pd.read_csv(folder / "truth.csv", dtype=str, index_col=0).iloc[:, 0]
        for scheme in SCHEMES.get(folder.name, ("single",)):
            question = read_votes(folder / "votes.csv", scheme=scheme)
            votes = question.votes
            for seed in range(arguments.draws):
                gold = truth.sample(arguments.gold, random_state=seed)
                given = question.with_gold(gold.rename("gold").rename_axis("item").reset_index(), "gold")
                found, rest = panel_worth(given, (), seed), truth.drop(gold.index)
                said, members = found["panel"].set_index("measure")["value"], found["panel_members"]
                best = members["annotator"][members["error"].idxmin()]
                rows.append(
                    {
                        "panel": f"{folder.name}, {scheme}",
                        "judges": len(members),
                        "worth": said["independent_annotators"],
                        "chosen": members["chosen"].sum(),
                        "said error": said["subset_error"],
                        "real error": error(
                            votes[votes["annotator"].isin(members["annotator"][members["chosen"]])], rest, scheme
                        ),
                        "whole panel": error(votes, rest, scheme),
                        "best on the gold": error(votes[votes["annotator"] == best], rest, scheme),
                    }
                )
    print(pd.DataFrame(rows).groupby("panel").mean().round(3).to_string())
