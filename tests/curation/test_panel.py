"""What a panel of judges is worth. The crowds are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import scheme_crowd, simulate

from softcrowd import Audit, audit

CROWDS = Path(__file__).parents[1] / "labels/cases"
JUDGES = [f"judge{n}" for n in range(1, 6)]
pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning", "error::RuntimeWarning")


def worth(result):
    return result.panel.set_index("measure")


def test_without_gold_alike_judges_are_not_rated_above_good_people():
    result = audit(CROWDS / "correlated_judges.csv")
    assert result.annotators[["quality", "balanced_accuracy"]].isna().all(axis=None)
    assert result.panel.empty and "cannot tell which school is right" in str(result)


def test_gold_decides_between_judges_and_people(tmp_path):
    truth = pd.read_csv(CROWDS / "correlated_judges_truth.csv", index_col=0).iloc[:, 0]
    result = audit(CROWDS / "correlated_judges.csv", gold=truth[:100])
    quality, members = result.annotators.set_index("annotator")["quality"], result.panel_members.set_index("annotator")
    assert quality[JUDGES].max() < 0.8 < quality[["ann", "bob"]].min()
    assert members.index[members["errs_with"] == 1].tolist() == JUDGES
    assert set(members.index[members["chosen"]]) <= {"ann", "bob"}
    found = worth(result)["value"]
    assert found["independent_annotators"] < 3 and found["subset_error"] < found["panel_error"]
    assert not result.annotators["exclude"].any()

    wrong = pd.read_csv(CROWDS / "correlated_judges.csv").pivot(index="item", columns="annotator", values="label")
    expected = wrong.loc[truth.index[:100]].ne(truth[:100], axis=0).corr().to_numpy()[np.triu_indices(7, 1)]
    errors = wrong.loc[truth.index[:100]].ne(truth[:100], axis=0).mean()
    assert f"{errors[JUDGES].mean():.0%} for A, {errors[['ann', 'bob']].mean():.0%} for B" in str(result)
    assert result.panel_pairs["error_correlation"].tolist() == pytest.approx(expected)
    result.save(tmp_path)
    again = Audit.load(tmp_path)
    assert str(again) == str(result)
    for name in ("panel", "panel_members", "panel_pairs"):
        pd.testing.assert_frame_equal(getattr(again, name), getattr(result, name), check_dtype=False)


def test_the_people_stand_in_for_gold_when_the_judges_are_named():
    result = audit(CROWDS / "correlated_judges.csv", candidates=JUDGES)
    assert result.panel_members["annotator"].tolist() == JUDGES
    assert worth(result)["value"]["independent_annotators"] < 1.5


@pytest.mark.parametrize("scheme", ["single", "ordinal", "numeric", "multilabel"])
def test_every_scheme_has_a_worth(scheme):
    votes, gold, options = scheme_crowd(scheme, 200, 5, 5, 0.7)
    alone = worth(audit(votes, gold=gold, **options))["value"]["independent_annotators"]
    copies = pd.concat([votes[votes["annotator"] == 0].assign(annotator=name) for name in range(5)])
    result = audit(copies, gold=gold, **options)
    assert alone > 2 and worth(result)["value"]["independent_annotators"] == pytest.approx(1)
    assert result.panel_members["chosen"].sum() == 1


def test_independent_judges_are_worth_their_number_and_the_best_by_luck_is_not_believed():
    votes, truth = simulate(150, 25, 25, 2, 0.6)
    result = audit(votes, gold=pd.Series(truth))
    found = worth(result)
    assert found["high"]["independent_annotators"] == 25 and not result.panel_members["errs_with"].any()
    assert found["value"]["subset_error"] >= found["value"]["panel_error"]
    assert result.panel_members["chosen"].sum() > 10


def test_a_crowd_or_a_little_gold_is_no_panel():
    for (votes, truth), gold in ((simulate(300, 12, 3), 300), (simulate(100, 4, 4), 29)):
        assert audit(votes, gold=pd.Series(truth[:gold])).panel.empty
