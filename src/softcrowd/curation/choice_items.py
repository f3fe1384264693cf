"""The further columns of the audit's items, for single choices: what the published methods say, and the ties."""

import numpy as np
import pandas as pd

from softcrowd.evaluation.ties import leaders, top_class
from softcrowd.ids import texts
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.estimate import Labels
from softcrowd.labels.methods.crowdlab import Crowdlab
from softcrowd.labels.registry import run

_LAST_COLUMNS = ["label_without_flagged", "tie", "tied_classes", "tie_majority", "tied_classes_majority"]


def other_readings(crowd: Crowd, ds: np.ndarray | None = None, crowdlab: Crowdlab | None = None) -> pd.DataFrame:
    """A label and a confidence by the majority, and by those of the other two that apply."""
    shares = run(crowd, "standard")
    readings = {"majority": (shares, top_class(shares))}
    if ds is not None:
        readings["ds"] = ds, top_class(ds)
    if crowdlab:
        readings["crowdlab"] = crowdlab.soft, crowdlab.label
    columns: dict[str, object] = {}
    for name, (soft, label) in readings.items():
        columns |= {f"label_{name}": crowd.classes[label], f"confidence_{name}": soft[np.arange(len(label)), label]}
    return pd.DataFrame(columns).join(_ties(shares, texts(crowd.classes)).add_suffix("_majority"))


def with_readings(items: pd.DataFrame, readings: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    table = items.join(readings).assign(**_ties(labels.soft, texts(labels.question.classes)))
    return table[[*table.columns.drop(_LAST_COLUMNS), *_LAST_COLUMNS]]


def _ties(soft: np.ndarray, classes: list[str]) -> pd.DataFrame:
    top, names = leaders(soft), np.array(classes, object)
    tie, tied = top.sum(axis=1) > 1, np.full(len(top), "", object)
    tied[tie] = [" | ".join(names[row]) for row in top[tie]]
    return pd.DataFrame({"tie": tie, "tied_classes": tied.astype(str)})
