"""What the defaults learn from gold, or from people beside model judges. All but the public panels are simulated."""

from pathlib import Path

import judges
import numpy as np
import pandas as pd
import pytest
from support import scheme_crowd, simulate

from softcrowd import SoftcrowdWarning, evaluate, next_votes, soft_labels

CASES = Path(__file__).parent / "cases"
pytestmark = pytest.mark.filterwarnings("error::softcrowd.SoftcrowdWarning", "ignore:The votes tie")


@pytest.fixture(scope="module")
def panel():
    votes = pd.read_csv(CASES / "correlated_judges.csv")
    truth = pd.read_csv(CASES / "correlated_judges_truth.csv", index_col=0).iloc[:, 0]
    return votes, truth, sorted(set(votes["annotator"]) - {"ann", "bob"})


def scores(votes, truth, gold=None, **options):
    rest = truth if gold is None else truth.drop(gold.index)
    return evaluate(soft_labels(votes, gold=gold, **options), rest, smoothing=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_fifty_gold_items_overrule_judges_who_err_together(panel, seed):
    votes, truth, _ = panel
    assert scores(votes, truth, truth.sample(50, random_state=seed))["accuracy"] > 0.85


def test_named_judges_never_outvote_the_people(panel):
    votes, truth, models = panel
    assert scores(votes, truth)["accuracy"] < 0.75
    assert scores(votes, truth, candidates=models)["accuracy"] > 0.85


def test_a_sample_by_people_serves_as_gold(panel):
    votes, truth, models = panel
    sample = truth.sample(100, random_state=0)
    by_models = votes[votes["annotator"].isin(models)]
    person = sample.rename("label").rename_axis("item").reset_index().assign(annotator="ann")
    both = pd.concat([by_models, person])
    pd.testing.assert_frame_equal(soft_labels(both, candidates=models), soft_labels(by_models, gold=sample))
    asked = next_votes(both, 20, candidates=models)
    assert set(asked["annotator"]) <= {"ann", ""}
    assert not asked["item"].isin(sample.index).any()


def test_a_scale_learns_that_its_judges_are_generous():
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.integers(1, 6, 800))
    seen = 2.5 + truth.to_numpy() / 2 + rng.normal(0, 0.3, 800)
    rows = [(n, who, int(np.clip(round(rng.normal(seen[n], 0.3)), 1, 5))) for n in range(800) for who in "abcd"]
    votes, options = (
        pd.DataFrame(rows, columns=["item", "annotator", "label"]),
        {"scheme": "ordinal", "classes": range(1, 6)},
    )
    assert scores(votes, truth, truth[:150], **options)["mae"] < 0.55 * scores(votes, truth, **options)["mae"]


def test_thirty_gold_items_do_not_hurt_a_sound_crowd():
    changes = []
    for seed in range(5):
        votes, truth = simulate(400, 15, 3, 3, 0.75, seed)
        truth = pd.Series(truth)
        changes.append(scores(votes, truth, truth[:30]) - scores(votes, truth[30:]))
    assert np.mean(changes, axis=0)[0] > -0.005
    assert pd.DataFrame(changes)["nll"].mean() < 0.01


@pytest.mark.parametrize(("pick", "said"), [("easy", "clearer|less clear"), ("even", "by the votes")])
def test_gold_that_is_no_sample_makes_no_label_surer_and_no_class_larger(pick, said):
    rng = np.random.default_rng(0)
    truth, is_easy = pd.Series((rng.random(1500) < 0.15).astype(int)), rng.random(1500) < 0.3
    right = rng.random((1500, 5)) < np.where(is_easy, 0.99, 0.72)[:, None]
    label = np.where(right, truth.to_numpy()[:, None], 1 - truth.to_numpy()[:, None]).ravel()
    who = rng.random((1500, 20)).argsort(axis=1)[:, :5].ravel()
    votes = pd.DataFrame({"item": np.repeat(range(1500), 5), "annotator": who, "label": label})
    gold = truth[is_easy][:100] if pick == "easy" else truth.groupby(truth).head(50)
    with pytest.warns(SoftcrowdWarning, match=f"no random sample.*({said})"):
        taught = soft_labels(votes, gold=gold).drop(gold.index)
    blind = soft_labels(votes).drop(gold.index)
    assert taught.max(axis=1).mean() < blind.max(axis=1).mean() + 0.01
    assert taught[1].mean() < blind[1].mean() + 0.02


@pytest.mark.parametrize("scheme", ["ordinal", "numeric", "multilabel", "spans"])
def test_the_people_have_the_last_word_in_every_scheme(scheme):
    votes, _, options = scheme_crowd(scheme, 40, 4, 4, 0.6)
    models = [1, 2, 3]
    both = soft_labels(votes, **options, candidates=models, output="table")
    with pytest.warns(SoftcrowdWarning, match="only one vote"):
        alone = soft_labels(
            votes, "mean" if scheme == "numeric" else "standard", **options, exclude=models, output="table"
        )
    assert both["label"].tolist() == alone["label"].tolist()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "scheme"), [("pandalm", "single"), ("summeval_coherence", "ordinal")])
def test_it_is_level_with_a_logistic_regression_on_public_panels(data, name, scheme):
    question, truth = judges.panel(name, scheme)
    found = pd.DataFrame(judges.rows(judges.crowd_of(question), truth, 150, peers=True)).mean()
    assert found["NLL", "default"] < min(found["NLL", "logistic"] + 0.01, found["NLL", "constant"])
