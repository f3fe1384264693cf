"""A study's heads beside cross-validated logistic regression on the same features and labels.

make figures STUDY=laptop; python benchmarks/heads.py --task sentiment
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from softcrowd.datasets.task import Task
from softcrowd.evaluation.metrics import CLL, F1
from softcrowd.labels.stored import read_soft
from softcrowd.tables import read_matrix
from softcrowd.training.judges import Judge

STRENGTHS = [1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="sentiment")
    parser.add_argument("--results", type=Path, default=Path("results"))
    options = parser.parse_args()
    task = Task.load(options.results / "data" / options.task / "items.parquet")
    (folder,) = (options.results / "features" / options.task).iterdir()
    voted, test = (read_matrix(folder / f"{part}.parquet").astype("f4") for part in ("voted", "test"))
    ours = pd.read_parquet(options.results / "evaluation" / options.task / folder.name / "runs.parquet")
    for method in ("majority", "agg"):
        soft = read_soft(
            options.results / f"labels/{options.task}/{method}.parquet", task.ids(task.voted), task.classes
        )
        peer = GridSearchCV(LogisticRegression(max_iter=1000), {"C": STRENGTHS}, scoring="neg_log_loss")
        made = Judge.of_test(task, 5)(peer.fit(voted, soft.argmax(axis=1)).predict_log_proba(test))
        own = ours[ours["method"] == method]
        print(
            f"{method}: our CLL {own['cll'].mean():.3f} and F1 {own['f1'].mean():.3f} over {len(own)} seeds; "
            f"scikit-learn's, on the likeliest classes, {CLL.function(made):.3f} and {F1.function(made):.3f}"
        )
