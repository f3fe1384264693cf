"""One simulated crowd in shapes that have a rival reading. Each is read rightly, or refused with the right flags."""

import json

import internals
import numpy as np
import pandas as pd
import pytest
from printed_flags import keywords

from softcrowd import InputError, read_votes

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
ITEMS, PEOPLE = 60, 4


def simulated(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(1, 5, (ITEMS, 1))
    return np.where(random.random((ITEMS, PEOPLE)) < 0.65, truth, random.integers(1, 5, (ITEMS, PEOPLE)))


VOTES, OTHER = simulated(0), simulated(1)
COUNTS = np.stack([(step == VOTES).sum(axis=1) for step in (1, 2, 3, 4)], axis=1)


def wide(names, votes=VOTES, **others):
    return pd.DataFrame(votes, columns=[names.format(n + 1) for n in range(PEOPLE)]).assign(**others)


def long(row):
    return pd.DataFrame([row(item, who, VOTES[item, who]) for item in range(ITEMS) for who in range(PEOPLE)])


def text(n):
    return f"The parcel numbered {n} came late."


def grid(first, second):
    return pd.concat([wide(first), wide(second, OTHER)], axis=1)


READ = {
    "numbered slots": lambda: grid("tone_{}", "topic_{}").assign(tone_overall=VOTES[:, 0], topic_overall=OTHER[:, 0]),
    "lettered slots": lambda: grid("E{}_tone", "E{}_topic"),
    "votes beside their counts": lambda: wide("label_{}", n_low=(VOTES < 3).sum(1), n_high=(VOTES > 2).sum(1)),
    "a team beside an earlier label": lambda: wide("rater{}", first_label=VOTES[:, 1]),
    "counts with a misleading name": lambda: pd.DataFrame(COUNTS, columns=["calm", "bad_language", "tense", "lost"]),
    "many items across": lambda: pd.DataFrame(VOTES.T, columns=[f"k{n}z" for n in range(ITEMS)]),
    "workers first, no header": lambda: long(lambda n, who, vote: [f"A{who}QRSTUVWXYZ7", 200 + n, vote]).to_csv(
        header=False, index=False
    ),
    "e-mail addresses": lambda: long(
        lambda n, who, vote: {"login": f"p{who}@example.org", "stimulus": f"s{n}", "tone": vote, "view_time": n // 5}
    ),
    "graded by": lambda: long(lambda n, who, vote: {"ref": f"s{n}", "graded_by_model": f"m{who}", "tone": vote}),
    "a condition": lambda: long(
        lambda n, who, vote: {"rater_id": who, "sentence_id": n // 3, "method": "pqr"[n % 3], "tone": vote}
    ),
    "an id for some only": lambda: long(
        lambda n, who, vote: {"item": n, "user_id": who * (who > 1) or "", "user_name": f"u{who}", "tone": vote}
    ),
    "comments that recur": lambda: long(
        lambda n, who, vote: {"judge": who, "ref": f"s{n}", "score": vote, "comment": text((4 * n + who) % 230)}
    ),
    "a few ids with two texts": lambda: long(
        lambda n, who, vote: {"worker": who + 4 * (n % 2), "id": max(n, 1), "text": text(n), "label": vote}
    ),
    "lists of traits": lambda: [
        {"id": n, "annotators": list("pqrs"), "annotators_homes": list("xxyy"), "said": row.tolist()}
        for n, row in enumerate(VOTES)
    ],
    "lists beside a summary": lambda: [
        {
            "id": n,
            "labels": {"mean": row.mean(), "low": int(row.min())},
            "annotators": list("pqrs"),
            "said": row.tolist(),
        }
        for n, row in enumerate(VOTES)
    ],
}
OFFERED = {
    "a team and one more who agrees": lambda: wide("rater{}").assign(kiwi=np.where(OTHER[:, 0] > 1, VOTES[:, 0], 1)),
    "a gold of other classes": lambda: wide("rater{}", gold=np.where(VOTES[:, 0] > 2, "high", "low")),
    "counts that do not add up": lambda: pd.DataFrame(COUNTS, columns=["yes", "no", "neutral", "neither"]).iloc[:6],
}


def saved_as(made, tmp_path):
    if isinstance(made, pd.DataFrame):
        made = made.to_csv(index=False)
    (tmp_path / "votes").write_text(made if isinstance(made, str) else json.dumps(made))
    return tmp_path / "votes"


def by_item(found):
    question = found["tone"] if hasattr(found, "keys") else found
    return sorted(sorted(labels.value_counts()) for _, labels in question.votes.groupby("item")["label"])


def expected(items=ITEMS):
    return sorted(sorted(row[row > 0]) for row in COUNTS[:items])


@pytest.mark.parametrize("shape", READ)
def test_read_without_flags(shape, tmp_path):
    assert by_item(read_votes(saved_as(READ[shape](), tmp_path))) == expected()


@pytest.mark.parametrize("shape", OFFERED)
def test_the_first_offer_is_right(shape, tmp_path):
    path = saved_as(made := OFFERED[shape](), tmp_path)
    with internals.called_from(internals.Shell()), pytest.raises(InputError) as refusal:
        read_votes(path)
    flags = "--" + str(refusal.value).splitlines()[1].partition(": --")[2]
    assert by_item(read_votes(path, **keywords(flags))) == expected(len(made))


def test_counts_that_rise_together_pass_for_no_annotators(read):
    random = np.random.default_rng(0)
    counts = random.poisson(random.exponential(1.2, (200, 1)), (200, 5))
    with pytest.raises(InputError, match="count the votes for classes"):
        read(pd.DataFrame(counts, columns=list("vwxyz")))
    listed = random.poisson([2, 10, 60, 30, 4], (30, 5))
    with pytest.raises(InputError, match="counts each class's votes"):
        read([{"id": n, "label": row.tolist()} for n, row in enumerate(listed)])


def test_two_things_that_are_compared_are_no_annotators(read):
    pairs = {"system1": VOTES[:, 0], "system2": VOTES[:, 0] % 4 + 1, "score1": OTHER[:, 0], "score2": OTHER[:, 1]}
    with pytest.raises(InputError, match="cannot tell where the votes are"):
        read(pd.DataFrame(pairs).astype({"system1": "str", "system2": "str"}))


def test_a_column_may_be_named_after_a_class(read):
    classes = np.array(["", "calm", "tense", "lost", "glad"])
    table = pd.DataFrame(
        {"calm": OTHER[:, 0] > 2, "tense": OTHER[:, 1] > 2, "Human": classes[VOTES[:, 0]], "LLM": classes[VOTES[:, 1]]}
    )
    assert set(read(table.to_csv(index=False)).votes["annotator"]) == {"Human", "LLM"}


def test_a_survey_column_that_is_picked_is_read_whatever_its_name(read):
    survey = wide("Q{}", age=VOTES[:, 0] + 20)
    assert set(read(survey, layout="annotator-rows", label="age").votes["item"]) == {"age"}


def test_the_writer_of_an_answer_is_not_its_judge(read):
    table = long(lambda n, who, vote: {"item": n, "generated_by": f"m{n % 3}", "rated_by": f"p{who}", "label": vote})
    assert read(table).reading["annotator"] == "rated_by"
    assert read(table.drop(columns="rated_by")).anonymous


def test_records_without_votes_are_refused(read):
    with pytest.raises(InputError, match="cannot tell where the votes are"):
        read([{"id": 1, "kiwi": "x"}, {"id": 2, "kiwi": "y"}], records="*")


def test_a_question_that_nobody_answered_is_left_out(read):
    rows = [
        (n, who, name, VOTES[n, who] if name != "mood" else "")
        for n in range(20)
        for who in range(3)
        for name in ("mood", "tone", "topic")
    ]
    assert list(read(pd.DataFrame(rows, columns=["item", "rater", "criterion", "answer"]))) == ["tone", "topic"]
    assert "Nobody has answered the question 'mood'" in read.said


def test_most_votes_are_not_lost_unless_to_rounds(read):
    table = pd.concat([long(lambda n, who, vote: {"item": n, "rater": who, "label": vote})] * 3, ignore_index=True)
    with pytest.raises(InputError, match="most are lost"):
        read(table)
    assert len(read(table.assign(round=table.index // VOTES.size)).votes) == VOTES.size
