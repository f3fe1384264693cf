"""One question's needs, whatever its scheme."""

from dataclasses import replace
from functools import partial

import pandas as pd

from softcrowd.curation.audit import examine
from softcrowd.curation.buying.choices import Choices
from softcrowd.curation.buying.needs import Needs
from softcrowd.curation.buying.opinions import needs_of_opinions
from softcrowd.curation.buying.other_schemes import needs_of_answers
from softcrowd.curation.buying.outlook import outlook
from softcrowd.curation.choice_audit import judge_choices
from softcrowd.curation.repeats import one_vote_each
from softcrowd.ids import among, encode
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.labels.estimate import people_as_gold
from softcrowd.question import OPINIONS, Question


def needs_of(question: Question, seed: int) -> Needs:
    """Items that the export lists or a model knows, and that have neither votes nor gold, are weighed too."""
    if question.has_both_kinds:
        return _needs_of_people(question, seed)
    if question.target == OPINIONS:
        question = question.without_gold()
        return needs_of_opinions(question, [] if question.anonymous else examine(question, seed).flagged.tolist())
    if not question.scheme.picks_one:
        return needs_of_answers(question, seed)
    crowd, probs, listed = crowd_of(question), question.probs, question.items["item"]
    new = encode(listed if probs is None else pd.concat([listed, probs.index.to_series()]))[1]
    new = new[~among(new, crowd.items) & ~among(new, question.gold["item"])]
    is_modelled = probs is not None and len(new) and among(new, probs.index).all()
    choices = Choices(crowd, new, probs.reindex(new).to_numpy() if probs is not None and is_modelled else None, seed)
    seen, skill, flagged = pd.DataFrame(columns=["item", "annotator"]), pd.Series(dtype=float), []
    if not crowd.anonymous:
        seen, skill, flagged = (
            question.votes,
            pd.Series(choices.skill, crowd.annotators),
            _flagged(question, crowd, seed),
        )
    return Needs(choices.items, choices.worth(), choices.reasons, partial(outlook, choices), seen, skill, flagged)


def _needs_of_people(question: Question, seed: int) -> Needs:
    """The items that people have not seen need them, as far as the candidates leave those in doubt."""
    models, theirs = people_as_gold(question, seed=seed)
    nobody = pd.DataFrame(columns=["item", "annotator"])
    return replace(
        needs_of(models, seed), seen=nobody, skill=pd.Series(1.0, theirs.question.coded.annotators), flagged=[]
    )


def _flagged(question: Question, crowd: Crowd, seed: int) -> list[object]:
    """The annotators whom the audit flags. For single choices, the rest of the audit is spared."""
    if question.scheme.is_scale:
        return examine(question, seed).flagged.tolist()
    judged, _ = judge_choices(one_vote_each(crowd, seed), seed)
    return crowd.annotators[(judged.table["advice"] == "review").to_numpy()].tolist()
