"""Simulated votes, in the shapes in which data sets, judges and survey tools release them."""

import json
import random
import re
from collections import Counter

import pandas as pd
import pytest

from softcrowd import InputError

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
PEOPLE = [f"w{number}" for number in range(12)]
JUDGES = ["big-4.1", "small-2", "tiny-7b"]


def crowd(people, classes=("glad", "sad", "calm")):
    """For each of 40 items, three people's votes."""
    rng = random.Random(0)
    return [
        {who: truth if rng.random() < 0.75 else rng.choice(classes) for who in rng.sample(people, 3)}
        for truth in rng.choices(classes, k=40)
    ]


def prose(*marks):
    return f"These are some words on {marks}, and they go on for a while."


def lined(row):
    return lambda votes: [{"id": n, **row(n, own)} for n, own in enumerate(votes)]


def framed(row):
    return lambda votes: pd.DataFrame(lined(row)(votes))


def slots(_, own):
    return {
        f"{name}{n}": one
        for n, vote in enumerate(own.items())
        for name, one in zip(("Turk", "Score"), vote, strict=True)
    }


SHAPES = {
    "a map under other keys": (
        PEOPLE,
        lined(lambda n, own: {"source_id": n // 4, "edit_id": n % 4, "meta": {"share": n / 40, "said": own}}),
    ),
    "who chose each class": (
        PEOPLE,
        lined(lambda _, own: {"chose": {one: [who for who in own if own[who] == one] for one in own.values()}}),
    ),
    "slots of unknown names": (PEOPLE, framed(slots)),
    "an object a judge": (
        JUDGES,
        lined(lambda n, own: {"judged": {who: {"verdict": own[who], "reasoning": prose(n, who)} for who in own}}),
    ),
    "numbered texts beside numbered annotators": (
        ["rater1", "rater2", "rater3"],
        framed(lambda n, own: {"response1": prose(n // 3), "response2": prose(n // 2)} | own),
    ),
    "a response that is judged": (
        JUDGES,
        lambda votes: [
            {"item": n, "response": prose(n), "judge_model": who, "tone": label}
            for n, own in enumerate(votes)
            for who, label in own.items()
        ],
    ),
    "lists under keys": (
        PEOPLE,
        lambda votes: [
            {
                system: {"text": prose(n, system), "reviews": [{"worker": who, "tone": own[who]} for who in own]}
                for system, own in zip("ab", votes[n : n + 2], strict=True)
            }
            for n in range(0, len(votes), 2)
        ],
    ),
}


def by_item(found):
    return sorted(sorted(zip(own["annotator"], own["label"], strict=True)) for _, own in found.votes.groupby("item"))


@pytest.mark.parametrize("shape", SHAPES)
def test_read_without_flags(read, shape):
    people, make = SHAPES[shape]
    found = read(make(votes := crowd(people)))
    assert by_item(found) == by_item(read(make(votes), **found.reading)) == sorted(sorted(own.items()) for own in votes)


def test_a_list_is_cut_where_its_members_recur(read):
    votes = crowd(PEOPLE, ["Yes", "No", "Yes, if need be"])
    table = framed(lambda _, own: {"judgements": "#".join(own.values()), "best1": max(own.values())})(votes)
    assert read(table.assign(best2=table["best1"])).classes == ["No", "Yes", "Yes, if need be"]
    lines = [f"w{n}\t{n / 7:.2f}\t{json.dumps([n % 3, n % 3, n % 2, 1, 0])}\n" for n in range(40)]
    assert len(read("".join(lines)).votes) == 200


@pytest.mark.parametrize("second_header", [False, True])
def test_a_survey_shows_by_its_titles_and_times(read, second_header):
    votes = crowd(["a", "b", "c"])
    rows = [["Entry", "Sent", *(prose(n) for n in range(40))], *[["", "", *["Answer"] * 40]] * second_header]
    rows += [[n + 1, "2024-01-01 10:00", *(own[who] for own in votes)] for n, who in enumerate("abc")]
    found = read(pd.DataFrame(rows).to_csv(index=False, header=False))
    assert (len(found.votes), found.votes["item"].nunique()) == (120, 40)


def test_scores_are_measurements_and_codes_are_classes(read):
    rng = random.Random(0)
    long = pd.DataFrame({"item": [n // 3 for n in range(300)], "annotator": JUDGES * 100})
    level = long["item"].map({n: rng.random() for n in range(100)})
    near = level + [rng.gauss(0, 0.05) for _ in level]
    for labels, scheme in (
        (near.round(2), "numeric"),
        ((100 * near).round(), "numeric"),
        ((60 * level).round().mask(long.index % 9 == 0, 7), "single"),
        ((4 * near).round() / 2, "single"),
    ):
        table = long.assign(label=labels)
        assert read(table).scheme.name == scheme
        assert read(table.pivot(index="item", columns="annotator", values="label")).scheme.name == scheme
    assert read(long.assign(label=near.round(2)), scheme="single").scheme.name == "single"
    assert read("item,annotator,label\n1,a,0.73\n1,b,0.41\n2,a,0.12\n2,b,0.27\n").scheme.name == "numeric"
    with pytest.raises(InputError, match=r"(?s)measurements.*scheme='numeric'.*scheme='single'"):
        read(long.assign(label=[rng.randrange(9_000) for _ in level]))


def test_traits_are_offered_as_groups(read):
    rows = [
        (n, who, label, "ab"[int(who[1:]) % 2], n % 3, who * 2)
        for n, own in enumerate(crowd(PEOPLE))
        for who, label in own.items()
    ]
    table = pd.DataFrame(rows, columns=["item", "annotator", "label", "team", "shelf", "login"])
    found = read(table)
    assert found.traits.sort_index().to_dict() == {"team": {who: "ab"[n % 2] for n, who in enumerate(PEOPLE)}}
    assert "roster='team'" in found.summary
    assert read(table.drop(columns="team")).traits is None


def voted(votes, row):
    return [{"rater": who, **row(n, label)} for n, own in enumerate(votes) for who, label in own.items()]


@pytest.mark.parametrize("size", [7, 40])
@pytest.mark.parametrize(
    "make",
    [
        lambda votes: voted(votes, lambda n, label: {"task": "ab"[n % 2], "uid": n, "label": label}),
        lambda votes: voted(votes, lambda n, label: {"id": n, "label": "ab"[n % 2], "prediction": label}),
        lambda votes: voted(votes, lambda n, label: {"rev_id": n, "tone": label}),
        lined(lambda n, own: {"task": "ab"[n % 2], "labels": ["x", "y"], "q_gold": [*own.values()]}),
        lined(lambda _, own: {"first_label": min(own.values()), "checks": [{"label": one} for one in own.values()]}),
        lined(lambda n, own: {"responses": [{"by": by, "score": by * n} for by in (1, 2)], "liked": [*own.values()]}),
        framed(lambda n, own: {f"P{k}": one for k, one in enumerate(own.values())} | {"Top": "glad"}),
    ],
    ids=["a kind of task", "predictions", "an id", "no twins", "label fields", "replies", "a constant"],
)
def test_the_votes_are_told_from_what_is_named_like_them(read, make, size):
    votes = crowd(PEOPLE)[:size]
    found = read(make(votes)).votes.groupby("item")["label"].agg(sorted)
    assert sorted(found) == sorted(sorted(own.values()) for own in votes)


def test_a_map_of_objects_has_a_question_a_field(read):
    votes = crowd(PEOPLE)
    found = read(
        lined(lambda n, own: {"by": {who: {"tone": own[who], "size": (n + len(who)) % 3} for who in own}})(votes)
    )
    assert by_item(found["tone"]) == sorted(sorted(own.items()) for own in votes)


def test_gold_that_differs_within_items_may_be_the_votes(read):
    rows = voted(crowd(PEOPLE), lambda n, label: {"id": n, "label": "sad", "gold": label})
    with pytest.raises(InputError, match="If it holds the votes: `label='gold'` `no_gold=True`"):
        read(rows)
    assert read(rows, label="gold", no_gold=True).votes["label"].tolist() == [row["gold"] for row in rows]


def test_of_three_columns_that_identify_a_vote_none_is_guessed_to_be_the_annotator(read):
    votes = enumerate(crowd(PEOPLE[:3]))
    rows = [(n, who, turn, label) for n, own in votes for who, label in own.items() for turn in "uv"]
    with pytest.raises(InputError, match=r"item=\['kiwi', 'fig'\]` `annotator='plum'"):
        read(pd.DataFrame(rows, columns=["kiwi", "plum", "fig", "yam"]))


@pytest.mark.parametrize(
    ("make", "keywords"),
    [
        (
            framed(
                lambda n, own: {
                    "mood": ("glad", "sad", "calm")[n // 2 % 3],
                    **dict(zip(("JS", "MK", "AL"), own.values(), strict=True)),
                }
            ),
            {"annotators": ["JS", "MK", "AL"]},
        ),
        (lined(lambda n, own: {"votes": Counter([*own.values()] * (2 + n % 2))}), {"layout": "counts"}),
        (
            lambda votes: [
                {"id": n, "user": f"u{n % 7}", "kiwi": who, "label": own[who]}
                for n, own in enumerate(votes)
                for who in own
            ],
            {"item": "id", "annotator": "kiwi"},
        ),
    ],
    ids=["a column at chance", "uneven counts", "an author"],
)
def test_a_refusal_offers_the_right_reading(read, make, keywords):
    votes = crowd(PEOPLE)
    with pytest.raises(
        InputError, match=re.escape(" ".join(f"`{name}={value!r}`" for name, value in keywords.items()))
    ):
        read(make(votes))
    found = read(make(votes), **keywords).votes.groupby("item")["label"].agg(set)
    assert found.to_dict() == {str(n): set(own.values()) for n, own in enumerate(votes)}
