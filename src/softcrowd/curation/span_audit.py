"""The annotators of spans: how well they agree, who misses spans, and who moves their edges."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from softcrowd.curation.annotators import BY_CLASS
from softcrowd.curation.distances import resampled
from softcrowd.curation.peers import Comparison, Seats, Suspicion, judged, share
from softcrowd.curation.tracking import Z_95, Counts
from softcrowd.evaluation.spans import spans_of

_FAR_LESS = 0.7  # of what others reach on the same sentences
_PRIOR_SPANS = 0.5  # a sentence's own rate is drawn to the crowd's by this many, which decides where it has none
_USEFUL = 0.25  # of the spans overlap another annotator's. Marks at random places hardly do.
_FEWEST_SPANS = 5  # that a pair has between them
_IMPLIED = {"marks too much": ("moves edges", "mistakes types")}


def meetings(
    token: np.ndarray, who: np.ndarray, tag: np.ndarray, classes: list[str], sentence: np.ndarray
) -> pd.DataFrame:
    """A row for each span and each other annotator who tagged its tokens.

    The first three have a value a vote. ``token`` numbers all in reading order, and each has a ``sentence``.

    The ``reader`` ``found`` the ``author``'s span if a span of theirs overlaps it. That one may have the ``same_edges``
    and the ``same_type``, and is so many tokens ``longer``.
    """
    order = np.lexsort((token, who))
    token, who, width = token[order], who[order].astype(np.int64), len(sentence)
    breaks = (np.diff(token) != 1) | (np.diff(who) != 0) | (np.diff(sentence[token]) != 0)
    marks = spans_of(tag[order], classes, np.cumsum(np.append(False, breaks)))
    author, first, last = who[marks.first], token[marks.first], token[marks.last]
    spans = pd.DataFrame({"span": np.arange(len(first)), "token": first})
    voters = pd.DataFrame({"token": token, "reader": who, "vote": np.arange(len(token))})
    met = spans.merge(voters, on="token")
    span, reader, vote = (met[name].to_numpy() for name in ("span", "reader", "vote"))
    # Votes are sorted, so a reader who tagged the whole span has its last token as many votes further on.
    end = (vote + last[span] - first[span]).clip(max=len(token) - 1)
    kept = (reader != author[span]) & (who[end] == reader) & (token[end] == last[span])
    span, reader = span[kept], reader[kept]
    other = np.searchsorted(author * width + last, reader * width + first[span]).clip(max=len(first) - 1)
    found = (author[other] == reader) & (first[other] <= last[span]) & (last[other] >= first[span])
    columns = {"sentence": sentence[first[span]], "span": span, "author": author[span], "reader": reader}
    columns |= {"type": marks.type[span], "found": found, "same_type": found & (marks.type[other] == marks.type[span])}
    columns["same_edges"] = found & (first[other] == first[span]) & (last[other] == last[span])
    columns["exact"] = columns["same_edges"] & columns["same_type"]
    columns["longer"] = np.where(found, (last - first)[other] - (last - first)[span], 0)
    return pd.DataFrame(columns)


def span_agreement(met: pd.DataFrame, seed: int) -> pd.DataFrame:
    """F1 over all pairs of annotators: for exact spans, and for spans of one type that overlap."""
    sums = met.assign(spans=1).groupby("sentence")[["exact", "same_type", "spans"]].sum().to_numpy()

    def measures(rows: np.ndarray, weights: np.ndarray) -> list[float]:
        exact, overlapping, spans = weights @ rows
        return [exact / spans, overlapping / spans]

    return resampled(sums, ["span_f1", "overlap_f1"], measures, seed)


def agreement_by_type(met: pd.DataFrame, types: Sequence[str]) -> pd.DataFrame:
    groups = met.groupby("type")
    table = groups.agg(spans=("span", "nunique"), span_f1=("exact", "mean"), overlap_f1=("same_type", "mean"))
    table.insert(0, "class", [types[number] for number in table.index])
    return table.reset_index(drop=True)


def agreement_by_pair(met: pd.DataFrame, seats: Seats) -> pd.DataFrame:
    pairs = met.assign(one=met[["author", "reader"]].min(axis=1), other=met[["author", "reader"]].max(axis=1))
    table = pairs.groupby(["one", "other"], as_index=False).agg(
        spans=("span", "size"), span_f1=("exact", "mean"), overlap_f1=("same_type", "mean")
    )
    table = table[table["spans"] >= _FEWEST_SPANS].reset_index(drop=True)
    one, other = (table[name].to_numpy(int) for name in ("one", "other"))
    table.insert(2, "items", seats.shared[one, other].astype(int) if len(table) else 0)
    return table.assign(one=seats.names[one], other=seats.names[other])


def by_type(met: pd.DataFrame, seats: Seats, types: Sequence[str]) -> pd.DataFrame:
    """Recall and precision of exact spans, against the other annotators one at a time."""
    readers = met.groupby("span")["span"].transform("size")  # as many as an annotator has peers there
    sides = {
        role: met.assign(weight=1 / readers, hit=met["exact"] / readers)
        .groupby([role, "type"])[["weight", "hit"]]
        .sum()
        .rename_axis(["who", "type"])
        for role in ("reader", "author")
    }
    theirs, own = sides["reader"].align(sides["author"], fill_value=0)
    who, kind = (own.index.get_level_values(level).to_numpy(int) for level in (0, 1))
    items, votes = theirs["weight"].to_numpy(), own["weight"].to_numpy()
    scores = share(theirs["hit"].to_numpy(), items), share(own["hit"].to_numpy(), votes)
    columns = (seats.names[who], np.array(types, object)[kind], items, votes.round().astype(int), *scores)
    return pd.DataFrame(dict(zip(BY_CLASS, columns, strict=True)))


def judge_spans(seats: Seats, met: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A unit of ``seats`` is a sentence. In ``met``, the gold is one more annotator, after all the others."""
    gold = len(seats.names)
    is_gold = ((met["author"] == gold) | (met["reader"] == gold)).to_numpy()

    def with_peers(trusted: np.ndarray) -> Comparison:
        return _compare(seats, met[~is_gold], np.append(trusted, False), "the others'")

    with_gold = None
    if is_gold.any():
        found = _compare(seats, met[is_gold], np.ones(gold + 1, bool), "the gold's")
        columns = {"gold_spans": found.evidence.round().astype(int), "gold_f1": found.columns["peer_agreement"]}
        with_gold = Comparison(found.suspicions, columns, found.evidence, found.useful)
    return judged(seats, with_peers, with_gold, _IMPLIED)


def _compare(seats: Seats, met: pd.DataFrame, trusted: np.ndarray, whose: str) -> Comparison:
    overlapping = met[met["found"]]
    rates = {
        "marks too much": (_counts(seats, met, "found", "author", trusted), f"their spans, {{}} overlap {whose}"),
        "misses spans": (_counts(seats, met, "found", "reader", trusted), f"{whose} spans, they find {{}}"),
        "moves edges": (
            _counts(seats, overlapping, "same_edges", "reader", trusted),
            f"{whose} spans that they find, {{}} have the same edges",
        ),
        "mistakes types": (
            _counts(seats, overlapping, "same_type", "reader", trusted),
            f"{whose} spans that they find, {{}} have the same type",
        ),
    }
    flags = {flag: _falls_short(counts, words) for flag, (counts, words) in rates.items()}
    matched, found, edges, _ = (counts for counts, _ in rates.values())
    exact = [_counts(seats, met, "exact", role, trusted).own for role in ("author", "reader")]
    both = seats.total(matched.trials + found.trials)
    longer = seats.total(_counts(seats, overlapping, "longer", "reader", trusted).own)
    columns = {
        "peer_agreement": share(seats.total(exact[0] + exact[1]), both),
        "found": _rate(found),
        "confirmed": _rate(matched),
        "same_edges": _rate(edges),
        "extra_tokens": share(longer, seats.total(edges.trials)),
    }
    overlap = share(seats.total(matched.own + found.own), both)
    useful = overlap - Z_95 * np.sqrt(share(overlap * (1 - overlap).clip(0), both / 2)) > _USEFUL
    return Comparison(flags, columns, np.maximum(seats.total(matched.trials), seats.total(found.trials)), useful)


def _rate(counts: Counts) -> np.ndarray:
    return share(counts.seats.total(counts.own), counts.seats.total(counts.trials))


def _falls_short(counts: Counts, words: str) -> Suspicion:
    spans, rate = counts.seats.total(counts.trials), _rate(counts)
    usual = share(counts.seats.total(counts.due), spans)

    def reason(who: int) -> str:
        return f"of {words.format(f'{rate[who]:.0%}')}, where {usual[who]:.0%} is usual ({spans[who]:,.0f} spans)"

    return counts.beyond(_FAR_LESS, spans, reason)


def _counts(seats: Seats, met: pd.DataFrame, outcome: str, role: str, trusted: np.ndarray) -> Counts:
    """For each annotator's sentence, the ``outcome`` of their meetings in a ``role`` with the ``trusted``.

    What is due comes from the meetings among the others there. All is in spans, however many peers there are.
    """
    other = "reader" if role == "author" else "author"
    sentence, own, peer = (met[name].to_numpy(int) for name in ("sentence", role, other))
    hit, width = met[outcome].to_numpy(float), len(trusted)
    seat = pd.Index(seats.unit.astype(np.int64) * width + seats.who)

    def by_seat(who: np.ndarray, values: np.ndarray) -> np.ndarray:
        place = seat.get_indexer(sentence * width + who)
        return np.bincount(place[place >= 0], values[place >= 0], len(seat))

    def among_others(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums without an annotator's own meetings: in each of their sentences, and in all sentences."""
        # The gold is the last annotator. Against it, only the others' meetings in the same role compare.
        values = np.where(trusted[own] & trusted[peer] & (own < len(seats.names)), values, 0)
        involved = by_seat(own, values) + by_seat(peer, values)
        here = np.bincount(sentence, values, seats.unit.max() + 1)[seats.unit] - involved
        return here, (values.sum() - seats.total(involved))[seats.who]

    (hits_here, hits), (tries_here, tries) = among_others(hit), among_others(np.ones(len(hit)))
    rate = (hits_here + _PRIOR_SPANS * share(hits, tries)) / (tries_here + _PRIOR_SPANS)
    peers = 1 if trusted[-1] else np.maximum(seats.peers(trusted[:-1]), 1)
    trials = by_seat(own, trusted[peer].astype(float)) / peers
    return Counts(seats, by_seat(own, hit * trusted[peer]) / peers, np.nan_to_num(rate) * trials, trials)
