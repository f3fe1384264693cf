"""A view is not noise: schools, leanings, and whom the audit would leave out. The crowds are simulated, or public."""

from dataclasses import replace
from pathlib import Path

import internals
import numpy as np
import pandas as pd
import pytest
from schools import FORMS, crowd
from support import simulate

from softcrowd import Audit, audit, read_votes

CROWDS = Path(__file__).parent / "crowds"
pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")


def schools(result):
    people = result.annotators
    return people[people["school"] != ""].groupby("school")["annotator"].agg(list).tolist()


def advised(result, column="exclude"):
    return result.annotators["annotator"][result.annotators[column].astype(bool)].tolist()


@pytest.mark.parametrize("sizes", ["3_3", "4_2"])
def test_schools_are_named_and_a_random_answerer_among_them_is_caught(sizes):
    votes = pd.read_csv(CROWDS / f"schools_{sizes}.csv")
    expected = [sorted(set(votes["annotator"][votes["annotator"].str[0] == side])) for side in "ab"]
    result = audit(votes)
    assert (schools(result), set(result.annotators["advice"]), advised(result, "flag")) == (expected, {"keep"}, [])
    assert "target='opinions'" in str(result)
    guesses = votes.drop_duplicates("item").assign(annotator="guess")
    guesses["label"] = np.random.default_rng(0).permutation(guesses["label"].to_numpy())
    result = audit(pd.concat([votes, guesses]))
    assert (schools(result), advised(result, "flag"), advised(result)) == (expected, ["guess"], ["guess"])


@pytest.mark.parametrize("scheme", FORMS)
@pytest.mark.parametrize("sides", ["aaaabb?", "aaa---?", "aaabbbccc?"])
def test_schools_in_every_scheme(scheme, sides):
    result = audit(crowd(scheme, sides), scheme=scheme)
    expected = [[str(n) for n, one in enumerate(sides) if one == side] for side in dict.fromkeys(sides[:-1])]
    assert schools(result) == expected
    assert advised(result, "flag") == advised(result) == [str(len(sides) - 1)]


@pytest.mark.parametrize("scheme", FORMS)
def test_one_truth_is_no_schools(scheme):
    result = audit(crowd(scheme, "aaaaaa??"), scheme=scheme)
    assert ("school" in result.annotators, len(result.schools), len(result.school_items)) == (False, 0, 0)
    assert (advised(result), "opinions" in str(result)) == (["6", "7"], False)


def test_schools_in_a_survey_of_many_people_and_few_items():
    result = audit(crowd("single", "ab" * 600, items=40, alike=0))
    school = result.annotators.set_index("annotator")["school"].loc[[str(n) for n in range(1200)]]
    assert (pd.crosstab(school.to_numpy(), np.arange(1200) % 2).loc[["A", "B"]] > 540).sum().tolist() == [1, 1]


def test_a_random_answerer_follows_no_school():
    result = audit(crowd("single", "aaabbb?", seed=2))
    assert advised(result) == ["6"] and "follows no school" in result.annotators["reason"][6]


def test_a_slip_of_the_finger_hides_neither_schools_nor_noise():
    votes = crowd("numeric", "aaabbb?")
    votes.loc[0, "label"] = "5500"
    result = audit(votes, scheme="numeric")
    assert (len(schools(result)), advised(result)) == (2, ["6"]) and len(result.school_items) > 50


def test_two_camps_on_a_scale_are_schools():
    votes = crowd("numeric", "aaaaaa").astype({"label": float})
    votes["label"] += 1.5 * (votes["annotator"] >= "4")
    result = audit(votes, scheme="numeric")
    assert (schools(result), advised(result, "flag")) == ([list("0123"), list("45")], [])
    assert result.schools["rate"].diff().iloc[1] == pytest.approx(1.5, abs=0.1)


def test_the_divided_items_are_those_where_the_schools_differ(tmp_path):
    votes = pd.read_csv(CROWDS / "schools_3_3.csv", dtype=str)
    result = audit(votes)
    said = votes.groupby(["item", votes["annotator"].str[0]])["label"].agg(lambda own: own.mode()[0]).unstack()
    shares = (votes["label"] == votes["label"][0]).groupby([votes["item"], votes["annotator"].str[0]]).mean().unstack()
    gaps, divided = (shares["a"] - shares["b"]).abs(), result.school_items.set_index("item")
    assert set(divided.index) == set(gaps.index[gaps > 0.5])
    assert divided["gap"].tolist() == pytest.approx(gaps[divided.index].sort_values(ascending=False).tolist())
    assert (
        divided[["label_school_a", "label_school_b"]].to_numpy().tolist() == said.loc[divided.index].to_numpy().tolist()
    )
    result.save(tmp_path)
    assert str(Audit.load(tmp_path)) == str(result)
    pd.testing.assert_frame_equal(Audit.load(tmp_path).school_items, result.school_items, check_dtype=False)


def test_with_the_target_opinions_items_are_divided_and_not_mislabelled(tmp_path):
    result = audit(CROWDS / "schools_4_2.csv", target="opinions")
    assert (result.method, len(schools(result))) == ("opinions", 2)
    assert "Opinion is most divided on" in str(result)
    result.save(tmp_path)
    assert str(Audit.load(tmp_path)) == str(result)
    for words in ("opinions'", "--target", "Relabel", "wrong label", "add gold"):
        assert words not in str(result) + (tmp_path / "report.html").read_text()


def test_a_lone_view_is_flagged_and_kept():
    votes = crowd("numeric", "aaaaaa-").astype({"label": float})
    votes["label"] += 1.5 * (votes["annotator"] == "0")
    people = audit(votes, scheme="numeric").annotators.iloc[[0, 6]]
    assert people[["flag", "advice", "exclude"]].to_numpy().tolist() == [
        ["lenient", "keep", False],
        ["reverses the scale", "review", False],
    ]


def test_a_flag_is_no_advice_to_exclude_if_the_votes_help():
    votes = crowd("single", "aaaa?")
    result, points = audit(votes), internals.Points.of(read_votes(votes))
    assert advised(result) == ["4"]
    wrongly = result.annotators.assign(**result.annotators[["flag", "advice"]][::-1].reset_index(drop=True))
    result = replace(result, annotators=wrongly.assign(**internals.exclusions(wrongly, points, ())))
    assert (result.flagged.tolist(), advised(result)) == (["0"], [])
    assert "Keep the votes of '0': held-out votes are predicted no better" in str(result)
    assert "--exclude" not in str(result)


def test_the_held_out_error_by_hand():
    votes = simulate(30, 6, 4, 3)[0].sample(frac=0.8, random_state=0)
    points = internals.Points.of(read_votes(votes))
    values, counted = points.values.toarray(), points.who > 1
    others = (points.item[:, None] == points.item) & counted & ~np.eye(len(values), dtype=bool)
    errors = [
        np.square(values - (others @ values + prior * values.mean(axis=0)) / (others.sum(axis=1)[:, None] + prior))
        for prior in np.geomspace(0.01, 100, 41)
    ]
    assert internals.held_out_errors(points, counted) == pytest.approx(min(np.sum(errors, axis=2), key=sum))


def test_of_copies_one_stays():
    votes = simulate(1000, 3, 3, 2, np.array([0.72, 0.85, 0.85]))[0]
    result = audit(pd.concat([votes, *(votes[votes["annotator"] == 0].assign(annotator=name) for name in (3, 4))]))
    assert (result.flagged.tolist(), advised(result), "school" in result.annotators) == ([0, 3, 4], [3, 4], False)


def test_copies_do_not_make_the_honest_look_of_one_mind():
    votes = simulate(240, 6, 5, 3, np.array([0.3, 0.7, 0.9, 0.9, 0.9, 0.9]))[0]
    people = audit(pd.concat([votes, votes[votes["annotator"] == 1].assign(annotator=6)])).annotators
    assert people["quality"][2:6].tolist() == pytest.approx([0.9] * 4, abs=0.05)


def test_honest_teams_on_their_own_stretch_of_a_scale_are_kept():
    result = audit(CROWDS.parents[1] / "labels/scheme_designs/teams_ordinal.csv", scheme="ordinal")
    assert (set(result.annotators["advice"]), len(result.schools)) == ({"keep"}, 0)


def test_hs_brexit(data):
    result = audit(data / "mirror/HS-Brexit_train.json")
    assert schools(result) == [["Ann1", "Ann2", "Ann3"], ["Ann4", "Ann5", "Ann6"]]
    assert (set(result.annotators["advice"]), advised(result, "flag")) == ({"keep"}, [])


def test_md_agreement_keeps_those_who_lean(data):
    people = audit(data / "opinions/md_agreement/votes.csv").annotators
    assert set(people["advice"][people["flag"] == "strict or lenient"]) == {"keep"}
    assert not people["exclude"].any()
