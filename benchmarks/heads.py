"""A study's heads beside cross-validated logistic regression on the same features and labels.

make figures STUDY=laptop; python benchmarks/heads.py --task sentiment
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from softcrowd.labels.stored import read_soft
from softcrowd.tables import read_matrix
from softcrowd.task import Task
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
        hard = peer.fit(voted, soft.argmax(axis=1)).best_estimator_
        # A soft label is each class in turn, weighted by its probability.
        rows, classes = soft.nonzero()
        same = clone(hard).fit(voted[rows], classes, sample_weight=soft[rows, classes])
        own = ours[ours["method"] == method]
        print(f"{method}: our CLL is {own['cll'].mean():.3f} over {len(own)} seeds")
        for labels, model in (("the same labels", same), ("their likeliest classes", hard)):
            print(f"  scikit-learn on {labels}: {Judge.of_test(task, 5)(model.predict_log_proba(test)).cll():.3f}")
