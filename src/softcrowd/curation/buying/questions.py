"""From votes in any form to each question's needs."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.annotators import judge_annotators
from softcrowd.curation.buying.choices import Choices
from softcrowd.curation.buying.needs import Needs
from softcrowd.curation.buying.other_schemes import needs_of_answers
from softcrowd.curation.buying.outlook import outlook
from softcrowd.curation.copying import find_blocs
from softcrowd.curation.pairs import FEWEST_SHARED, cohen_kappa, count_pairs
from softcrowd.curation.questions import audit_choices
from softcrowd.curation.repeats import one_vote_each
from softcrowd.curation.witness import with_witness
from softcrowd.errors import InputError
from softcrowd.ids import encode, positions, texts
from softcrowd.labels.crowd import Crowd, column_names
from softcrowd.labels.gather import (
    GoldSource,
    VotesSource,
    as_questions,
    crowd_of,
    gather,
    gold_series,
    is_bare,
    is_path,
    source_name,
)
from softcrowd.labels.given import aligned
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.keyed import read_probabilities
from softcrowd.readers.known import gold_of, known_answers
from softcrowd.readers.questions import Questions, held_warnings, warn_by_question
from softcrowd.readers.votes import Votes


def needs_of_source(
    source: VotesSource, gold: GoldSource | None, probs: Source | None, options: Mapping[str, Any], seed: int
) -> dict[str, Needs]:
    """A DataFrame without reading options keeps the types of its ids. A row without a label lists a new item."""
    if not is_bare(source, options):
        declared = options.get("classes") is not None
        return needs_by_question(as_questions(source, options), gold, probs, seed=seed, declared=declared)
    crowd, _ = gather(source, gold, probs, options)
    return {"": needs_of_crowd(crowd, source, gold, probs, seed)}


def needs_by_question(
    read: Votes | Questions, gold: GoldSource | None, probs: Source | None, *, seed: int, declared: bool
) -> dict[str, Needs]:
    """A lone question has the name "". The classes were ``declared`` if the user listed them."""
    if isinstance(read, Votes):
        return {"": _needs_of_one(read, gold, probs, seed, declared)}
    if probs is not None:
        raise InputError(f"{option('probs')} are for one question. Pick it with {option('label')}.")
    needs, said = {}, {}
    for name, votes in read.items():
        with held_warnings() as said[name]:
            needs[name] = _needs_of_one(votes, gold_of(name, gold, list(read)), None, seed, declared)
    warn_by_question(said)
    return needs


def _needs_of_one(votes: Votes, gold: GoldSource | None, probs: Source | None, seed: int, declared: bool) -> Needs:
    if votes.scheme.picks_one:
        crowd = crowd_of(votes, gold, probs, declared=declared)
        return needs_of_crowd(crowd, votes, gold, probs, seed)
    if probs is not None:
        raise InputError(f"{option('probs')} go with single-choice and ordinal votes, not {votes.scheme.name} ones.")
    return needs_of_answers(votes, known_answers(votes, gold), seed)


def needs_of_crowd(crowd: Crowd, votes: VotesSource, gold: GoldSource | None, probs: Source | None, seed: int) -> Needs:
    """The ``crowd`` has the ``gold`` and ``probs`` of its own items. They are read again for items without votes.

    ``votes`` are read, or a bare DataFrame. They may list such items, as may the content and the probabilities.
    """
    known = [] if gold is None else texts(gold_series(gold, texts(crowd.classes)).index)
    if isinstance(votes, Votes):
        listed, known = votes.items["item"], known + texts(votes.gold["item"])
    else:
        assert isinstance(votes, pd.DataFrame)
        listed = votes[column_names(votes)[0]]
    choices = Choices(crowd, *_new_items(crowd, listed, known, probs), seed)
    seen, skill, flagged = pd.DataFrame(columns=["item", "annotator"]), pd.Series(dtype=float), []
    if not crowd.anonymous:
        seen, skill = crowd.to_frame(), pd.Series(choices.skill, crowd.annotators)
        flagged = _flagged(crowd, votes, seed)
    return Needs(choices.items, choices.worth(), choices.reasons, partial(outlook, choices), seen, skill, flagged)


def _new_items(
    crowd: Crowd, listed: pd.Series, known: list[str], probs: Source | None
) -> tuple[pd.Index, np.ndarray | None]:
    """The items with neither votes nor gold, and a model's probabilities for them if it has some for all."""
    table = _model_table(crowd, probs)
    ids = listed.drop_duplicates()
    if table is not None:
        ids = pd.concat([ids.astype(object), table.index.to_series().astype(object)])
    ids = encode(ids)[1]
    new = _in_type_of(crowd.items, ids[positions(ids, [*texts(crowd.items), *known]) < 0])
    if table is None or not len(new) or (positions(new, table.index) < 0).any():
        return new, None
    return new, aligned(table, replace(crowd, items=new), source_name(probs, "probs"))


def _model_table(crowd: Crowd, probs: Source | None) -> pd.DataFrame | None:
    """Items by classes. Of the content's items, those without votes or gold."""
    if content := crowd.content:
        assert content.probs is not None
        rows = content.unvoted[content.gold[content.unvoted] < 0]
        return pd.DataFrame(content.probs[rows], content.items[rows], crowd.classes)
    if probs is None:
        return None
    is_keyed = isinstance(probs, pd.DataFrame) and "item" in probs.columns and "item" not in texts(crowd.classes)
    if is_path(probs) or is_keyed:
        return read_probabilities(probs, texts(crowd.classes))
    assert isinstance(probs, pd.DataFrame)
    return probs


def _in_type_of(voted: pd.Index, ids: pd.Index) -> pd.Index:
    """Beside voted ids that are numbers, new ones are numbers too where that loses nothing."""
    if not pd.api.types.is_numeric_dtype(voted.dtype):
        return ids
    numbers = pd.to_numeric(ids, errors="coerce")
    return numbers if texts(numbers) == texts(ids) else ids


def _flagged(crowd: Crowd, votes: VotesSource, seed: int) -> list[object]:
    """The annotators whom the audit flags. For single choices, the rest of the audit is spared."""
    if isinstance(votes, Votes) and votes.scheme.is_scale:
        with held_warnings():
            people = audit_choices(votes, crowd, seed).annotators
        return people["annotator"][people["flag"] != ""].tolist()
    once = one_vote_each(crowd, seed)
    everyone = count_pairs(once)
    pairs = everyone.where(everyone.shared >= FEWEST_SHARED)
    blocs = find_blocs(once, everyone, pairs, cohen_kappa(once, pairs))
    judged = with_witness(once, judge_annotators(once, blocs, seed), seed)
    return once.annotators[(judged.table["flag"] != "").to_numpy()].tolist()
