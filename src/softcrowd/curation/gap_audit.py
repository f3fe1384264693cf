"""The examination of a scheme that has none of its own. It needs only the gaps between answers."""

import numpy as np
from scipy import special

from softcrowd.curation.ballots import ballots_of, comparable
from softcrowd.curation.distances import resampled
from softcrowd.curation.examined import Examined
from softcrowd.curation.peers import Comparison, Seats, Suspicion, judged, share
from softcrowd.curation.scheme_audits import by_peers
from softcrowd.curation.tracking import NEAR_CHANCE, SURELY_UNDER, TELLING, Z_95
from softcrowd.question import Question


def examine_by_gaps(question: Question, seed: int) -> Examined:
    """Agreement is 0 for answers as far apart as random ones, and 1 for equal ones."""
    ballots = ballots_of(comparable(question.last_votes().answers), question.scheme, question.classes)
    seats, peers = Seats(ballots.item, ballots.annotator, ballots.annotators), ballots.peers()
    gaps = np.column_stack([ballots.gaps(ballots.answer, ballots.answer[peer]) for peer in peers.T])
    agreement = 1 - gaps / (ballots.chance_gaps().mean() or np.nan)

    def with_those(trusted: np.ndarray) -> np.ndarray:
        met = (peers >= 0) & trusted[ballots.annotator[peers]]
        return share((agreement * met).sum(axis=1), met.sum(axis=1))

    def with_peers(trusted: np.ndarray) -> Comparison:
        scores = with_those(trusted)
        known = ~np.isnan(scores)
        mean, votes = seats.mean(scores, known), seats.total(known)
        error = np.sqrt(share(scores[known].var() + 1e-12 if known.any() else np.nan, votes))
        usual = seats.typical(mean, votes, trusted)
        size = np.where(usual >= TELLING, (1 - share(mean, usual)) / (1 - NEAR_CHANCE), np.nan)

        def reason(who: int) -> str:
            return f"has an agreement of {mean[who]:z.2f} on {votes[who]:,.0f} items, where {usual[who]:.2f} is usual"

        flag = Suspicion(size, special.ndtr((mean - SURELY_UNDER * usual) / error), votes, reason)
        useful = mean > np.maximum(Z_95 * error, NEAR_CHANCE * usual)
        return Comparison({"near chance": flag}, {"peer_agreement": mean}, votes, useful)

    by_item = (np.bincount(ballots.item, with_those(seats.everyone)) / ballots.item_votes)[ballots.item_votes > 1]
    measures = resampled(by_item[:, None], ["beyond_chance"], lambda rows, times: times @ rows / times.sum(), seed)
    return by_peers(question, *judged(seats, with_peers, None, {}), agreement=measures)
