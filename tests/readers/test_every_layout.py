"""One simulated crowd, with random other columns beside it, written in every layout."""

import json
import warnings
import zipfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from softcrowd import InputError, read_votes

SCALES = (
    ["neg", "pos"],
    ["cat", "dog", "bird"],
    ["0", "1"],
    ["1", "2", "3", "4", "5"],
    ["yes", "no"],
    ["-1", "0", "1"],
)
PEOPLE = ([f"rater{n}" for n in range(6)], [f"w{n}" for n in range(6)], ["kiwi", "plum", "lime", "fig", "pear", "yam"])
SEEDS = range(6)


@dataclass
class Crowd:
    votes: pd.DataFrame
    items: pd.DataFrame  # indexed by id: the text, and random metadata
    about_votes: pd.DataFrame
    classes: list[str]


def simulate(seed):
    random = np.random.default_rng(seed)
    classes, people = SCALES[random.integers(len(SCALES))], PEOPLE[random.integers(3)][: random.integers(3, 7)]
    size, each = random.integers(16, 40), random.integers(3, len(people) + 1)
    ids = [str(n + 1) if seed % 2 else f"i{n}" for n in range(size)]
    truth = random.choice(classes, size)
    rows = [
        (item, str(who), str(right if random.random() < 0.75 else random.choice(classes)))
        for item, right in zip(ids, truth, strict=True)
        for who in sorted(random.choice(people, each, replace=False))
    ]

    def some(kinds, most):
        return {
            str(name): kinds[name]() for name in random.choice(list(kinds), random.integers(most + 1), replace=False)
        }

    def times(count):
        return [f"2024-03-{day:02} 10:00:00" for day in random.integers(1, 9, count)]

    # Some names are usual ones, and some mean nothing to the readers. Many columns share values with the votes.
    of_items = {
        "created_at": lambda: times(size),
        "seen": lambda: times(size),
        "difficulty": lambda: random.integers(1, 6, size),
        "shelf": lambda: random.integers(1, 4, size),
        "n_words": lambda: random.integers(3, 40, size),
        "checked": lambda: random.integers(0, 2, size),
        "is_reply": lambda: random.choice(["True", "False"], size),
        "has_link": lambda: random.choice(["True", "False"], size),
        "genre": lambda: random.choice(["news", "blog"], size),
        "category": lambda: random.choice(["sport", "arts"], size),
        "model_score": lambda: random.random(size).round(3),
        "adjudicated": lambda: truth,
        "hard_label": lambda: truth,
        "split": lambda: random.choice(["train", "test"], size),
    }
    of_votes = {
        "submitted": lambda: times(len(rows)),
        "confidence": lambda: random.integers(1, 6, len(rows)),
        "device": lambda: random.choice(["phone", "laptop"], len(rows)),
        "mood": lambda: random.choice(["calm", "tired"], len(rows)),
        "score": lambda: random.integers(1, 4, len(rows)),
        "note": lambda: [f"thought about it {n} times" if n % 3 == 0 else "" for n in range(len(rows))],
    }
    texts = [f"This is text number {item}, as it was shown." for item in ids]
    items = pd.DataFrame({"text": texts, **some(of_items, 4)}, index=ids).astype(str)
    votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    return Crowd(votes, items, pd.DataFrame(some(of_votes, 2), index=votes.index).astype(str), classes)


def long(crowd, label="label"):
    table = pd.concat([crowd.votes.rename(columns={"label": label}), crowd.about_votes], axis=1)
    return table.join(crowd.items, on="item")


def by_item(crowd, columns):
    return pd.concat([crowd.items, columns], axis=1).rename_axis("id").reset_index()


def wide(crowd):
    return crowd.votes.pivot(index="item", columns="annotator", values="label").reindex(crowd.items.index)


def counts(crowd):
    return pd.crosstab(crowd.votes["item"], crowd.votes["label"]).reindex(crowd.items.index)


def listed(crowd, **cells):
    groups = pd.concat([crowd.votes, crowd.about_votes], axis=1).groupby("item", sort=False)
    return by_item(crowd, pd.DataFrame({name: {item: cell(g) for item, g in groups} for name, cell in cells.items()}))


def parallel(crowd, pack=list):
    return listed(crowd, annotators=lambda g: pack(g["annotator"]), labels=lambda g: pack(g["label"]))


def structs(crowd):
    return listed(crowd, annotations=lambda g: g.drop(columns="item").to_dict("records"))


def one_hot(crowd, prefix):
    table = long(crowd)
    return pd.concat(
        [table.drop(columns="label"), pd.get_dummies(table["label"], dtype=int).add_prefix(prefix)], axis=1
    )


def row_numbers(crowd):
    return long(crowd).drop(columns="item").rename_axis("id").reset_index()


def two_keys(crowd):
    table = long(crowd)
    number = table["item"].str.lstrip("i").astype(int)
    return table.drop(columns="item").assign(doc=number // 4, part=number % 4)


def survey(crowd, first, value):
    table = wide(crowd).T.set_axis(crowd.items["text"], axis=1)
    table["How old are you?"], table["Any comments?"] = range(20, 20 + len(table)), ""
    table.insert(0, first, [value(who, n) for n, who in enumerate(table.index)])
    return table


def amazon(crowd):
    table = crowd.votes.rename(columns={"item": "HITId", "annotator": "WorkerId"}).assign(AssignmentStatus="Approved")
    buttons = {f"Answer.{name}.on": (table["label"] == name).astype(str).str.lower() for name in crowd.classes}
    return table.drop(columns="label").join(crowd.items.add_prefix("Input."), on="HITId").assign(**buttons)


def appen(crowd):
    return long(crowd, "tone").rename(columns={"item": "_unit_id", "annotator": "_worker_id"}).assign(_golden="false")


def studio(crowd):
    table = long(crowd, "tone").rename(columns={"item": "id"})
    return table.assign(annotation_id=range(len(table)), lead_time=2.5)


def argilla(crowd):
    cells = {"label.responses": lambda g: list(g["label"]), "label.responses.users": lambda g: list(g["annotator"])}
    return listed(crowd, **cells)


def each(crowd):
    return {who: rows.drop(columns="annotator") for who, rows in long(crowd).groupby("annotator")}


def write(table, form, path):
    if form == "csv":
        table.to_csv(path, index=False)
    elif form == "jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in table.to_dict("records")))
    elif form == "parquet":
        table.to_parquet(path, index=False)
    elif form == "folder":
        path.mkdir()
        for who, rows in table.items():
            rows.to_csv(path / f"{who}.csv", index=False)
    elif form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for who, rows in table.items():
                archive.writestr(f"votes/{who}.csv", rows.to_csv(index=False))
    else:
        with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
            for who, rows in table.items():
                rows.to_excel(book, sheet_name=who, index=False)


BY_FILE = {"annotator_from_file": True}
# How the table is made, its format, and the options that the layout needs.
LAYOUTS = {
    "long": (long, "csv", {}),
    "long, unusual name": (lambda crowd: long(crowd, "tone"), "parquet", {}),
    "long, numbered rows": (row_numbers, "csv", {}),
    "long, two keys": (two_keys, "csv", {"item": ["doc", "part"]}),
    "long, two keys unnamed": (lambda crowd: two_keys(crowd).drop(columns="text"), "csv", {}),
    "one-hot": (lambda crowd: one_hot(crowd, "tone."), "csv", {}),
    "one-hot, bare": (lambda crowd: one_hot(crowd, "is_"), "csv", {}),
    "wide": (lambda crowd: by_item(crowd, wide(crowd)), "csv", {}),
    "counts": (lambda crowd: by_item(crowd, counts(crowd)), "csv", {"layout": "counts"}),
    "counts unnamed": (lambda crowd: by_item(crowd, counts(crowd)), "csv", {}),
    "counter": (lambda crowd: listed(crowd, label_counts=lambda g: dict(Counter(g["label"]))), "jsonl", {}),
    "map": (lambda crowd: listed(crowd, votes=lambda g: g.set_index("annotator")["label"].to_dict()), "jsonl", {}),
    "rows": (lambda crowd: survey(crowd, "rater", lambda who, _: who), "csv", {}),
    "parallel lists": (parallel, "jsonl", {}),
    "parallel lists in Parquet": (parallel, "parquet", {}),
    "parallel lists in CSV": (parallel, "csv", {}),
    "joined cells": (lambda crowd: parallel(crowd, ",".join), "csv", {}),
    "structs": (structs, "jsonl", {}),
    "structs in Parquet": (structs, "parquet", {}),
    "bare lists": (lambda crowd: listed(crowd, labels=lambda g: list(g["label"])), "parquet", {}),
    "bare joined cells": (lambda crowd: listed(crowd, votes=lambda g: ",".join(g["label"])), "jsonl", {}),
    "folder": (each, "folder", BY_FILE),
    "zip": (each, "zip", BY_FILE),
    "sheets": (each, "xlsx", BY_FILE),
    "Google Forms": (lambda crowd: survey(crowd, "Timestamp", lambda _, n: f"3/1/2024 10:0{n}:00"), "csv", {}),
    "Mechanical Turk": (amazon, "csv", {}),
    "Appen": (appen, "csv", {}),
    "Label Studio": (studio, "csv", {}),
    "Argilla": (argilla, "parquet", {}),
}
QUESTIONS = dict.fromkeys(["long, unusual name", "one-hot", "Appen", "Label Studio"], "tone") | {"one-hot, bare": "is"}


def essence(votes, anonymous):
    """Each annotator's votes by text, whatever the annotators and the items are called."""
    pairs = list(zip(votes["text"], votes["label"], strict=True))
    if anonymous:
        return sorted(pairs)
    return sorted(sorted(pairs[row] for row in rows) for rows in votes.groupby("annotator").indices.values())


def outcome(layout, seed, path):
    crowd, (make, form, options) = simulate(seed), LAYOUTS[layout]
    write(make(crowd), form, path)
    return compared(crowd, path, options)


def compared(crowd, path, options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            found = read_votes(path, **options)
        except InputError as error:
            assert str(path) in str(error)
            return "refused"
    if isinstance(found, Mapping):
        return "several questions"
    texts = found.items.set_index("item").filter(regex=r"^(Input\.)?text$")
    text = found.votes["item"].map(texts.iloc[:, 0]) if texts.shape[1] else found.votes["item"]
    if "part" in found.items and not texts.shape[1]:
        number = (4 * found.items["doc"].astype(int) + found.items["part"].astype(int)).set_axis(found.items["item"])
        text = found.votes["item"].map(number).map(crowd.items["text"].rename(lambda item: int(item.lstrip("i"))))
    given = crowd.votes.join(crowd.items["text"], on="item")
    if essence(found.votes.assign(text=text), found.anonymous) == essence(given, found.anonymous):
        return "same"
    # Only a doubt about the reading counts. A notice of repeats, say, does not tell the user that it is wrong.
    return "warned" if any("as they were read" in str(one.message) for one in said) else "differs in silence"


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_layout_differs_in_silence(layout, tmp_path):
    outcomes = {seed: outcome(layout, seed, tmp_path / str(seed)) for seed in SEEDS}
    assert "differs in silence" not in outcomes.values(), outcomes
    if layout in QUESTIONS:  # the other columns may be taken for more questions, and naming the right one settles it
        for seed in (seed for seed, result in outcomes.items() if result != "same"):
            assert compared(simulate(seed), tmp_path / str(seed), {"label": QUESTIONS[layout]}) == "same"
    else:
        assert list(outcomes.values()).count("same") >= len(SEEDS) - 1, outcomes
