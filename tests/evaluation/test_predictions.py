import numpy as np
import pytest
from scipy import special
from sklearn import metrics as sk

from softcrowd.evaluation.calibration import cll, halvings
from softcrowd.evaluation.metrics import CLL, ECE, F1, MAE, NLL, RPS
from softcrowd.evaluation.predictions import Predictions, SpanPredictions, TickPredictions
from softcrowd.evaluation.spans import span_f1, spans_of

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def test_ordinal_metrics_by_hand():
    made = Predictions.from_probabilities(np.array([[0.4, 0.3, 0.3], [0, 0, 1]]), np.array([2, 0]))
    assert MAE.function(made) == (1 + 2) / 2
    assert RPS.function(made) == pytest.approx(((0.4**2 + 0.7**2) / 2 + 1) / 2)


def test_ticks_are_scored_class_by_class():
    rng = np.random.default_rng(0)
    true_logits = rng.normal(-1, 2, (4000, 3))
    gold = (rng.random((4000, 3)) < special.expit(true_logits)).astype(int)
    made = TickPredictions(true_logits * [0.2, 1, 5], gold, halvings(np.arange(4000)))
    best = sk.log_loss(gold.ravel(), special.expit(true_logits).ravel())
    assert F1.function(made) == pytest.approx(sk.f1_score(gold, true_logits > 0, average="macro"))
    assert NLL.function(made) == pytest.approx(sk.log_loss(gold.ravel(), made.probs.ravel()), abs=1e-3)
    assert CLL.function(made) == pytest.approx(best, abs=0.01)
    assert ECE.function(made.scaled()) < 0.015 < ECE.function(made)


def test_spans_end_with_their_sentence_and_match_exactly():
    sentences = np.array([0, 0, 0, 1, 1, 1, 1])
    gold, tags = np.array([0, 1, 2, 2, 3, 3, 4]), np.array([0, 1, 2, 1, 3, 4, 4])
    ours, theirs = (spans_of(one, TAGS, sentences) for one in (tags, gold))
    assert np.array(theirs).T.tolist() == [[1, 2, 0], [3, 3, 0], [4, 4, 1], [5, 6, 1]]
    made = SpanPredictions(np.eye(5)[tags], gold, halvings(sentences), tags, TAGS, sentences)
    assert F1.function(made) == span_f1(ours, theirs) == pytest.approx(2 * 2 / (3 + 4))
    assert span_f1(ours, spans_of(np.zeros(7, int), TAGS, sentences)) == 0


@pytest.mark.parametrize("items", [8, 24, 60])
def test_a_tiny_half_does_not_make_a_good_model_worse_than_a_guess(items):
    scores = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        gold = rng.integers(3, size=items)
        scores.append(cll(rng.normal(size=(items, 3)) + 2 * np.eye(3)[gold], gold, halvings(np.arange(items))))
    assert np.quantile(scores, 0.99) < np.log(3)
