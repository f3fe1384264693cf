"""One question's votes and flags, in the compact form that the page's script reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.ids import texts
from softcrowd.reporting.audit.contents import places
from softcrowd.reporting.audit.words import rule_of
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.spans import listed


def people_of(audit: Audit) -> dict[str, Any]:
    """The annotators' names, each flagged one's flags with their rules, and the groups of copiers."""
    flagged, scheme = audit.annotators[audit.annotators["flag"] != ""], audit.scheme
    raised = {flag for flags in flagged["flag"] for flag in flags.split("; ")}
    return {
        "annotators": texts(audit.annotators["annotator"]),
        "flagged": [
            [name, {"flags": flags.split("; "), "reason": reason}]
            for name, flags, reason in zip(texts(flagged["annotator"]), flagged["flag"], flagged["reason"], strict=True)
        ],
        "rules": {flag: rule_of(flag, scheme) for flag in sorted(raised)},
        "copiers": [texts(group) for group in audit.copiers],
    }


def votes_of(audit: Audit) -> dict[str, Any]:
    """Items are numbered by their place in the queue, and annotators by theirs in ``people_of``.

    An item has the next ``counts`` of the votes. Each has ``who`` cast it, or for anonymous votes the ``times`` that
    it was cast, and the number of its ``answer``. ``marks`` has the classes that each of the ``answers`` is made of,
    and ``spans`` their offsets and words. ``gold`` and ``judged`` pair an item with an answer, and ``replaced``
    also says who.
    """
    queue, names = audit.items.sort_values("relabel_rank")["item"], audit.annotators["annotator"]
    scheme, classes, gold = audit.scheme, texts(audit.classes), audit.gold
    partly = gold.reindex(columns=["item", "judged"]).dropna()
    parts = [
        pd.Series(classes if scheme.picks_one else [], dtype=object),
        _answers(audit.votes, "label"),
        _answers(audit.replaced, "label"),
        _answers(gold, "gold"),
        _answers(partly, "judged"),
    ]
    codes, distinct = pd.factorize(pd.concat(parts).to_numpy())
    _, answer, earlier, known, judged = np.split(codes, np.cumsum([len(part) for part in parts])[:-1])

    votes = pd.DataFrame({"item": places(audit.votes["item"], queue), "answer": answer})
    if audit.annotators.empty:
        votes = votes.value_counts(sort=False).rename("times").reset_index()
    else:
        votes["who"] = places(audit.votes["annotator"], names)
    votes = votes[votes["item"] >= 0].sort_values("item", kind="stable")
    replaced = (places(audit.replaced["item"], queue), places(audit.replaced["annotator"], names), earlier)
    with_gold = places(gold["item"], queue).tolist()
    return {
        "counts": np.bincount(votes["item"], minlength=len(queue)).tolist(),
        **{name: votes[name].tolist() for name in votes.columns.drop("item")},
        "replaced": np.column_stack(replaced).tolist(),
        "gold": list(zip(with_gold, known.tolist(), strict=True)),
        "judged": list(zip(places(partly["item"], queue).tolist(), judged.tolist(), strict=True)),
        "classes": classes,
        **(_spans(distinct, classes) if scheme.of_tokens else _plain(distinct, classes, scheme)),
    }


def _answers(table: pd.DataFrame, column: str) -> pd.Series:
    return table["spans"] if "spans" in table else pd.Series(texts(table[column]), dtype=object)


def _plain(answers: Sequence[str], classes: list[str], scheme: Scheme) -> dict[str, Any]:
    place = {name: number for number, name in enumerate(classes)}
    names = map(scheme.names, answers)
    marks = [[place[name] for name in own if name in place] for own in names] if classes else []
    return {"answers": list(answers), "marks": marks}


def _spans(answers: Sequence[Any], classes: list[str]) -> dict[str, Any]:
    return {
        "answers": [listed(spans) for spans in answers],
        "marks": [[classes.index(kind) for _, _, kind, _ in spans] for spans in answers],
        "spans": [[(start, end, words) for start, end, _, words in spans] for spans in answers],
    }
