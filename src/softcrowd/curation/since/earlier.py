"""An earlier audit with this one's spelling of ids and labels, and a check that the two belong together."""

from dataclasses import replace

import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.audit import Audit
from softcrowd.curation.ballots import span_answer, text_votes
from softcrowd.curation.scheme_audits import SchemeAudit
from softcrowd.errors import InputError, quoted
from softcrowd.ids import texts
from softcrowd.readers.earlier_audit import EarlierAudit
from softcrowd.readers.keyed import to_classes, unguarded
from softcrowd.readers.resaved import restored
from softcrowd.schemes.multilabel import JOINER
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

_TEXT_COLUMNS = ("item", "annotator", "label_majority")


def scheme_of(audit: Audit) -> Scheme:
    return audit.scheme if isinstance(audit, SchemeAudit) else SINGLE


def tables_of(audit: Audit, name: str) -> EarlierAudit:
    """An audit in memory, as if read from its folder. Its spans are whole answers already."""
    scheme = scheme_of(audit)

    def with_text(table: pd.DataFrame) -> pd.DataFrame:
        names = [column for column in table if column in _TEXT_COLUMNS or (column == "label" and scheme.has_classes)]
        return table.assign(**{column: pd.array(texts(table[column]), "str") for column in names})

    votes = text_votes(audit.votes) if len(audit.annotators) else None
    return EarlierAudit(name, with_text(audit.items), with_text(audit.annotators), audit.agreement, votes, scheme.name)


def matched(old: EarlierAudit, new: EarlierAudit, classes: list[str]) -> tuple[EarlierAudit, list[str], list[str]]:
    """``old`` as ``new`` spells things. Then the new items and annotators that a spreadsheet has made unknowable."""
    assert new.scheme
    scheme = SCHEMES[new.scheme]
    if old.scheme not in (None, new.scheme) and not (scheme.picks_one and SCHEMES[str(old.scheme)].picks_one):
        raise InputError(
            f"{old.name} is an audit of {old.scheme} votes, and these are {new.scheme}. "
            f"Give {option('since')} an audit of the same question, or pass {option('scheme', old.scheme)}."
        )
    ids, lost_items = restored(old.items["item"], new.items["item"])
    items, votes = old.items.assign(item=ids), old.votes
    voters = new.annotators["annotator"]
    if votes is not None:
        by_written = pd.Series(ids.array, old.items["item"])[ids.notna().to_numpy()]
        votes = votes.assign(item=votes["item"].map(by_written)).dropna(subset="item")
        votes = _whole_answers(votes) if scheme.of_tokens else votes
        voters = pd.concat([voters, votes["annotator"]]).drop_duplicates()
    names, lost_people = restored(old.annotators["annotator"].astype("str"), voters)
    if scheme.has_classes:
        for column in items.columns.intersection(["label", "label_majority"]):
            items[column] = _respelt(items[column], scheme, classes)
        if votes is not None and not scheme.of_tokens:
            votes = votes.assign(label=_respelt(votes["label"], scheme, classes))
    people = old.annotators.assign(annotator=names).dropna(subset="annotator")
    old = replace(old, items=items.dropna(subset="item"), annotators=people, votes=votes)
    _check_related(old, new, scheme, classes, lost_items)
    return old, lost_items, lost_people


def _whole_answers(spans: pd.DataFrame) -> pd.DataFrame:
    """From a row a span, such as "0-3 PER: Ann", to a row for an annotator's sentence."""
    places = spans.assign(label=spans["label"].str.partition(": ")[0]).drop_duplicates()
    return places.groupby(["item", "annotator"], sort=False, as_index=False)["label"].agg(span_answer)


def _respelt(labels: pd.Series, scheme: Scheme, classes: list[str]) -> pd.Series:
    distinct = pd.Series(labels.unique(), dtype="str")
    if scheme.of_tokens:
        spelt = distinct.map(unguarded).tolist()
    elif scheme.picks_one:
        spelt = to_classes(restored(distinct, classes)[0].fillna(distinct).tolist(), classes)
    else:
        place = {name: number for number, name in enumerate(classes)}
        ticks = (to_classes(scheme.names(label), classes) for label in distinct)
        spelt = [JOINER.join(sorted(names, key=lambda name: place.get(name, len(place)))) for names in ticks]
    return labels.map(dict(zip(distinct, spelt, strict=True))).astype("str")


def _check_related(old: EarlierAudit, new: EarlierAudit, scheme: Scheme, classes: list[str], lost: list[str]) -> None:
    fix = f"Give {option('since')} an earlier audit of the same work."
    if lost and not len(old.items):
        raise InputError(
            f"{old.name}: a spreadsheet has rounded the ids in items.csv, so none can be told from the next. "
            "Restore the file, or audit the earlier votes again."
        )
    shares_items = old.items["item"].isin(new.items["item"]).any()
    if not (shares_items or old.annotators["annotator"].isin(new.annotators["annotator"]).any()):
        raise InputError(
            f"{old.name} has no item and no annotator in common with these votes. Its items are like "
            f"{quoted(old.items['item'].iloc[:3])}, and theirs like {quoted(new.items['item'].iloc[:3])}. {fix}"
        )
    if scheme.has_classes and not scheme.of_tokens:
        used = dict.fromkeys(name for label in old.items["label"].unique() for name in scheme.names(label))
        if used and not used.keys() & set(classes):
            raise InputError(f"{old.name} has the labels {quoted(used)}, and these votes {quoted(classes)}. {fix}")
