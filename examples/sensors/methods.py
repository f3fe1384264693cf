import pandas as pd


def add_one(votes: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """Vote shares after one extra vote for every class."""
    counts = pd.crosstab(votes["item"], votes["label"]).reindex(columns=classes, fill_value=0) + 1
    return counts.div(counts.sum(axis=1), axis=0)
