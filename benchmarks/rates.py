"""How often the intervals of `rates` hold the true rate, and how wide they are, beside ppi-python's.

python benchmarks/rates.py [--draws 500]

Cover is in percent, as the mean over the classes and for the worst one. Widths are in points. "Shares" is our estimator
with each class's vote share as its only feature. ppi-python's PPI++ has that feature too, and normal intervals for an
endless population.
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from judges import PANELS, panel
from ppi_py import ppi_mean_ci
from scipy import sparse

from softcrowd import read_votes
from softcrowd.curation.rates import Survey
from softcrowd.evaluation.rates import Rates, predictions
from softcrowd.question import Question


def rare_class(share: float, hits: float, false_alarms: float) -> tuple[Question, np.ndarray]:
    """Simulated: three judges who err together."""
    rng = np.random.default_rng(0)
    truth = rng.random(4000) < share
    looks = rng.random(len(truth)) < np.where(truth, hits, false_alarms)
    said = looks[:, None] ^ (rng.random((len(truth), 3)) < false_alarms)
    votes = pd.DataFrame(said.astype(int)).rename_axis(index="item", columns="annotator").stack().rename("label")
    return read_votes(votes.reset_index()), truth.astype(int)


def cases() -> Iterator[tuple[str, Question, np.ndarray]]:
    for name in PANELS:
        yield name, *panel(name, "single")
    yield "summeval_coherence, as a scale", *panel("summeval_coherence", "ordinal")
    yield "simulated: a class of 3%", *rare_class(0.03, 0.8, 0.05)
    yield "simulated: 3%, good judges", *rare_class(0.03, 0.95, 0.005)
    yield "simulated: 30%, good judges", *rare_class(0.3, 0.98, 0.01)


def on_shares(survey: Survey, truth: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intervals of our estimator, and of ppi-python."""
    shares, nothing = survey.quantities(survey.shares), sparse.csr_array((len(truth), 0))
    found = np.hstack(
        [predictions(f[:, None], nothing, known, y[known, None]) for f, y in zip(shares.T, truth.T, strict=True)]
    )
    ours = Rates.of(truth[known], found, known, survey.ends(survey.shares))
    theirs = [
        ppi_mean_ci(y[known], f[known], np.delete(f, known), alpha=0.05) for f, y in zip(shares.T, truth.T, strict=True)
    ]
    return np.array([ours.low, ours.high]), np.reshape(theirs, (-1, 2)).T


def row(survey: Survey, codes: np.ndarray, size: int, draws: int) -> dict[str, float]:
    answers, rng, refused = survey.of_codes(codes), np.random.default_rng(size), 0
    truth, found = survey.quantities(answers), []
    for _ in range(draws):
        known, gold = rng.choice(len(codes), size, replace=False), np.full(answers.shape, np.nan)
        gold[known] = answers[known]
        refused += bool(survey.bias(gold))
        both = (
            Rates.of(truth[known], guess, known, survey.ends(gold)) for guess in (survey.predicted(gold), 0 * truth)
        )
        found.append([*([one.low, one.high] for one in both), *on_shares(survey, truth, known)])
    shown = slice(-1, None) if survey.question.scheme.is_scale else slice(None)
    low, high = np.array(found)[..., shown].transpose(2, 1, 0, 3)
    rate = truth.mean(axis=0)[shown]
    cover, width = 100 * ((low <= rate) & (rate <= high)).mean(axis=1), 100 * np.nanmean(high - low, axis=(1, 2))
    covers = {"cover": cover[0].mean(), "worst": cover[0].min(), "ppi-python's cover": cover[3].mean()}
    return (
        covers | dict(zip(["width", "gold alone", "shares", "ppi-python"], width, strict=True)) | {"refused": refused}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--draws", type=int, default=500)
    draws = parser.parse_args().draws
    warnings.simplefilter("ignore")
    surveys = [(name, Survey(question), codes) for name, question, codes in cases()]
    rows = {(size, name): row(survey, codes, size, draws) for size in (150, 50) for name, survey, codes in surveys}
    print(pd.DataFrame(rows).T.rename_axis(["gold", "set"]).round(1).to_string())
