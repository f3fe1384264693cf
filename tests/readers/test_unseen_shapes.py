"""Random votes in random shapes, under names that the readers do not know, with inputs and traits mixed in."""

import json
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import internals
import numpy as np
import pandas as pd
import pytest
from printed_flags import keywords

from softcrowd import InputError, read_votes

SCALES = (["calm", "tense"], ["ja", "nee", "soms"], ["0", "1"], ["1", "2", "3", "4", "5"], ["A", "B", "C", "D"])
SYLLABLES = ["ba", "do", "fi", "ku", "le", "mo", "nu", "pra", "sti", "vo", "wu", "zel"]


@dataclass
class Crowd:
    """``votes`` has item, annotator and label. ``name`` gives what the file calls each of those, and other things."""

    votes: pd.DataFrame
    inputs: pd.DataFrame
    traits: pd.DataFrame
    name: dict[str, str]
    random: np.random.Generator


def simulate(seed):
    random = np.random.default_rng(seed)
    words = iter(dict.fromkeys("".join(random.choice(SYLLABLES, 3)) for _ in range(200)))
    classes, size, people = SCALES[random.integers(len(SCALES))], random.integers(30, 70), random.integers(3, 9)
    items = [str(n + 101) for n in range(size)] if random.random() < 0.5 else [f"x{n}z" for n in range(size)]
    names = [next(words) for _ in range(people)]
    each, skill = random.integers(3, people + 1), random.uniform(0.6, 0.85)
    rows = [
        (item, str(who), str(truth if random.random() < skill else random.choice(classes)))
        for item, truth in zip(items, random.choice(classes, size), strict=True)
        for who in random.choice(names, each, replace=False)
    ]

    def some(kinds, index):
        return pd.DataFrame({next(words): kind for kind in kinds if random.random() < 0.5}, index=index).astype(str)

    inputs = [
        [f"The parcel numbered {item} came on a wet day." for item in items],
        random.choice(["north", "south", "west"], size),
        random.integers(200, 900, size),
        random.random(size).round(4),
    ]
    traits = [random.choice(["left", "right"], people), random.integers(20, 70, people)]
    name = {role: next(words) for role in ("item", "annotator", "label", "other", "list", "root")}
    votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    return Crowd(votes, some(inputs, items), some(traits, names), name, random)


def long(crowd):
    table = crowd.votes.join(crowd.inputs, on="item").join(crowd.traits, on="annotator")
    return table.sample(frac=1, random_state=crowd.random).sample(frac=1, axis=1, random_state=crowd.random)


def matrix(crowd):
    return crowd.votes.pivot(index="item", columns="annotator", values="label").reindex(crowd.inputs.index)


def by_item(crowd, columns):
    return pd.concat([crowd.inputs, columns], axis=1).rename_axis("item").reset_index()


def two_questions(crowd):
    """The other question has the first one's answers, but on other items."""
    first, sign = matrix(crowd), crowd.random.choice([".", "_"])
    second = first.sample(frac=1, random_state=crowd.random).set_axis(first.index)
    parts = [first.add_suffix(sign + crowd.name["label"]), second.add_suffix(sign + crowd.name["other"])]
    return by_item(crowd, pd.concat(parts, axis=1))


def records(crowd, inner):
    """A record an item, in which ``inner`` makes the fields that hold its votes."""
    votes = crowd.votes.join(crowd.traits, on="annotator").rename(columns=crowd.name)
    return [
        {"id": item, **crowd.inputs.loc[item], **inner(own.drop(columns=crowd.name["item"]))}
        for item, own in votes.groupby(crowd.name["item"], sort=False)
    ]


def objects(crowd):
    return records(crowd, lambda own: {crowd.name["list"]: own.to_dict("records")})


def listed(crowd, *roles):
    return records(crowd, lambda own: {crowd.name[role]: own[crowd.name[role]].tolist() for role in roles})


def keyed(crowd, outer, inner):
    return {key: own.set_index(inner)["label"].to_dict() for key, own in crowd.votes.groupby(outer)}


# How each is made, and whether it says who voted.
SHAPES = {
    "long": (long, True),
    "long, without a header": (lambda crowd: crowd.votes.to_csv(index=False, header=False), True),
    "long, numbered rows": (lambda crowd: long(crowd).reset_index(drop=True).rename_axis("id").reset_index(), True),
    "long, no annotator": (lambda crowd: crowd.votes.drop(columns="annotator").join(crowd.inputs, on="item"), False),
    "wide": (lambda crowd: by_item(crowd, matrix(crowd)), True),
    "wide, two questions": (two_questions, True),
    "a row an annotator": (
        lambda crowd: crowd.traits.join(matrix(crowd).T).rename_axis("annotator").reset_index(),
        True,
    ),
    "counts": (lambda crowd: by_item(crowd, pd.crosstab(crowd.votes["item"], "k" + crowd.votes["label"] + "q")), False),
    "objects": (objects, True),
    "objects under a key": (lambda crowd: {"title": "Parcels", crowd.name["root"]: objects(crowd)}, True),
    "parallel lists": (lambda crowd: listed(crowd, "annotator", "label"), True),
    "bare lists": (lambda crowd: listed(crowd, "label"), False),
    "keyed by item": (lambda crowd: keyed(crowd, "item", "annotator"), True),
    "keyed by annotator": (lambda crowd: keyed(crowd, "annotator", "item"), True),
}


def written(shape, crowd):
    made = SHAPES[shape][0](crowd)
    if isinstance(made, pd.DataFrame):
        return made.rename(columns=crowd.name).to_csv(index=False, sep=crowd.random.choice([",", "\t", ";"]))
    return made if isinstance(made, str) else json.dumps(made)


def is_right(found, crowd, shape):
    if isinstance(found, Mapping):
        if shape != "wide, two questions" or set(found) != {crowd.name["label"], crowd.name["other"]}:
            return False
        found = found[crowd.name["label"]]
    votes, columns = found.votes, ["item", "label", *["annotator"] * SHAPES[shape][1]]
    if shape == "counts":
        votes = votes.assign(label=votes["label"].str[1:-1])
    same = Counter(map(tuple, votes[columns].to_numpy())) == Counter(map(tuple, crowd.votes[columns].to_numpy()))
    return same and found.anonymous != SHAPES[shape][1]


def outcome(shape, seed, path):
    """Of a refusal, one of the readings that it offers must be right."""
    crowd = simulate(seed)
    path.write_text(written(shape, crowd))
    with warnings.catch_warnings(action="ignore"), internals.called_from(internals.Shell()):
        try:
            found = read_votes(path)
        except InputError as error:
            for offer in str(error).splitlines()[1:]:
                try:
                    if is_right(read_votes(path, **keywords(offer[offer.index(": --") + 2 :])), crowd, shape):
                        return "offered"
                except (InputError, ValueError):
                    continue
            return "refused"
        again = read_votes(path, **keywords(found.flags))
    return "right" if is_right(found, crowd, shape) and is_right(again, crowd, shape) else "misread"


@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 12), marks=pytest.mark.slow)], ids=["few", "many"])
def test_none_is_misread_and_most_need_no_flags(seeds, tmp_path):
    outcomes = {
        (shape, seed): outcome(shape, 100 * seed + number, tmp_path / "votes")
        for number, shape in enumerate(SHAPES)
        for seed in seeds
    }
    assert {case: result for case, result in outcomes.items() if result not in ("right", "offered")} == {}
    assert list(outcomes.values()).count("right") >= 0.8 * len(outcomes)
