"""A whole scheme in one module, to copy from: an answer ranks all the classes, as in a>c>b."""

from itertools import combinations

import numpy as np
import pandas as pd

from softcrowd.schemes.scheme import Scheme, Unit


class Ranking(Scheme):
    """Its units are the pairs of classes: which of the two comes first?"""

    name = "ranking"
    meaning = "An answer ranks the classes."
    default_method = "wawa"
    no_label = np.nan
    sums_to_one = False

    def parse(self, picks):
        return ">".join(name.strip() for name in picks[0].split(">")) if picks else None

    def names(self, label):
        return label.split(">")

    def respelt(self, label, spelling, classes):
        return ">".join(spelling[name] for name in self.names(label))

    def marks(self, answer):
        return frozenset(combinations(self.names(answer), 2))

    def codes(self, labels, classes):
        pairs = list(combinations(classes, 2))
        rows = [[-1 if pd.isna(label) else pair in self.marks(label) for pair in pairs] for label in labels]
        return np.array(rows, int)

    def is_known(self, codes):
        return (codes >= 0).all(axis=1)

    def targets(self, codes, classes):
        return np.where(codes < 0, np.nan, codes)

    def units(self, codes, classes):
        for column, (one, other) in zip(codes.T, combinations(classes, 2), strict=True):
            yield Unit(column, [f"{other} first", f"{one} first"])

    def together(self, softs):
        return np.stack([soft[:, 1] for soft in softs], axis=1)

    def decode(self, items, classes, soft):
        first, second = np.eye(len(classes))[np.array(list(combinations(range(len(classes)), 2))).T]
        order = np.argsort(-(soft @ first + (1 - soft) @ second), axis=1, kind="stable")
        labels = [">".join(row) for row in np.array(classes)[order]]
        sure = np.maximum(soft, 1 - soft).prod(axis=1)
        return pd.DataFrame({"item": items["item"].array, "label": labels, "confidence": sure})


RANKING = Ranking()
