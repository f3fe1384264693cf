"""The needs of opinions: votes go where the spread is least known, and a split is no fault to be settled."""

import numpy as np
import pandas as pd

from softcrowd.curation.buying.needs import MOST_VOTES, Needs, Outlook
from softcrowd.errors import counted
from softcrowd.ids import among, encode
from softcrowd.labels.crowd import crowds_of
from softcrowd.labels.methods.opinions import Opinions
from softcrowd.notes import Note
from softcrowd.question import Question


def needs_of_opinions(question: Question, flagged: list[object]) -> Needs:
    """Worth is the expected fall in the squared error of an item's shares. Nobody is preferred for agreeing."""
    coded, probs, listed = question.coded, question.probs, question.items["item"]
    new = encode(listed if probs is None else pd.concat([listed, probs.index.to_series()]))[1]
    new = new[~among(new, coded.items)]
    votes, more = np.r_[coded.item_votes, np.zeros(len(new), int)], np.arange(1, MOST_VOTES + 1)
    variance, worth, softs = np.zeros(len(votes)), np.zeros((len(votes), MOST_VOTES)), []
    of_new = np.full((len(new), len(question.classes)), np.nan) if probs is None else probs.reindex(new).to_numpy()
    for crowd, modelled in zip(crowds_of(question), question.scheme.apart(of_new), strict=True):
        opinions = Opinions(crowd)
        soft, held = opinions.of_pool(), votes + opinions.likeness()
        softs.append(soft := np.r_[soft, np.where(np.isnan(modelled), soft.mean(axis=0), modelled)])
        own = (soft * (1 - soft)).sum(axis=1) / (held + 1)
        variance += own
        worth += own[:, None] * more / (held[:, None] + more)
    shares = question.scheme.together(softs) if softs else np.zeros((len(votes), 0))

    def reason(place: int) -> str:
        if not votes[place]:
            return "no votes yet"
        share = shares[place, nearest := np.abs(shares[place] - 0.5).argmin()]
        return f"{counted(votes[place], 'vote')}; about {share:.0%} of people would say '{question.classes[nearest]}'"

    def outlook(bought: np.ndarray) -> Outlook:
        if not len(asked := np.flatnonzero(bought)):
            return Outlook([], {})
        gain = float(worth[asked, bought[asked] - 1].sum())
        note = Note("spread_gain", fall=gain / variance[asked].sum(), overall=gain / variance.sum())
        return Outlook([note], {"expected_gain": gain})

    seen = question.votes[: 0 if question.anonymous else None]
    skill = pd.Series(1.0, coded.annotators[: 0 if question.anonymous else None])
    return Needs(
        coded.items.append(new), worth, lambda places: list(map(reason, places)), outlook, seen, skill, flagged
    )
