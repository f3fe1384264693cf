"""Spans that are given by character offsets become a tag for each token of their text."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, warn
from softcrowd.readers import cells, choices, names
from softcrowd.readers.choices import Span
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet, bare
from softcrowd.readers.tokens import token_ids
from softcrowd.schemes.spans import OUTSIDE

# Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between words, so each character is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_PIECE = re.compile(rf"(?P<word>[^\W_{_UNSPACED}]+)|[^\s\u200b\ufeff]")
_JOINERS = "\u200c\u200d"
_DRIFT = 20  # characters: a span's own copy of its text is looked for this far from its offsets
Tokens = tuple[list[int], list[int]]  # the starts and the ends
_COUNTED = {
    "moved": "did not match their offsets, and were moved to their own copy of the text",
    "widened": "began or ended inside a token, and were widened to whole tokens",
    "overlapping": "overlapped another by the same annotator, and were left out for the longer or earlier one",
    "empty": "covered no token, and were left out",
}


def tokenize(text: str) -> Tokens:
    """A token is a run of letters and digits, or any other single sign. Accents stay with their letters.

    >>> tokenize("Dr. O'Neil")
    ([0, 2, 4, 5, 6], [2, 3, 5, 6, 10])
    """
    starts: list[int] = []
    ends: list[int] = []
    in_word = False
    for piece in _PIECE.finditer(text):
        touches = bool(ends) and ends[-1] == piece.start()
        is_mark = unicodedata.category(piece[0][0]).startswith("M") or piece[0] in _JOINERS
        if touches and (is_mark or (in_word and piece["word"])):
            ends[-1] = piece.end()
        else:
            starts.append(piece.start())
            ends.append(piece.end())
            in_word = bool(piece["word"])
    return starts, ends


def to_tokens(readings: list[Reading]) -> None:
    """The votes of each reading that is not by token yet become a vote for every token of their texts."""
    counts: Counter[str] = Counter()
    readings = [reading for reading in readings if not reading.by_token]
    for reading in readings:
        _expand(reading, counts)
    if said := [f"{counts[name]:,} {what}" for name, what in _COUNTED.items() if counts[name]]:
        warn(f"Of {counts['all']:,} spans, {'; '.join(said)}.")


def tags_on(tokens: pd.DataFrame, marked: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """The item and gold of the ``tokens`` whose sentence has a row in ``marked``, which has sentence and spans."""
    spans: dict[str, list[Span]] = {}
    for place, sentence, cell in marked.itertuples():
        try:
            spans.setdefault(sentence, []).extend(choices.spans_in(cell))
        except ValueError as error:
            raise InputError(f"{sheet.place(place)} holds {error}. Give each span a start and an end.") from None
    own = tokens[tokens["sentence"].isin(spans)]
    if own.empty:
        return pd.DataFrame({"item": list(spans), "gold": OUTSIDE})
    tags = [
        tag
        for sentence, words in own.groupby("sentence", sort=False)
        for tag in _tags(spans[str(sentence)], (words["start"].tolist(), words["end"].tolist()), Counter())
    ]
    return pd.DataFrame({"item": own["item"].to_numpy(), "gold": tags}, dtype="str")


def _expand(reading: Reading, counts: Counter[str]) -> None:
    votes, inputs = reading.votes, reading.inputs[~reading.inputs.index.duplicated()]
    marked = _parsed(reading, "label")
    column = _text_column(reading, inputs, marked)
    _check_one_text(reading, column)
    texts: dict[str, str] = {}
    for place, item, text in zip(votes.index, votes["item"], votes["item"].map(inputs[column]), strict=True):
        texts.setdefault(item, reading.sheet.padding.get((place, text), "") + text)
    tokens = _own_tokens(reading, texts)
    tokens |= {item: tokenize(text) for item, text in texts.items() if item not in tokens}

    def tags(spans: list[Span] | None, item: str, place: object, tally: Counter[str]) -> list[str | None]:
        if spans is None:
            return [None] * len(tokens[item][0])
        try:
            spans = [_in_characters(span, texts[item]) for span in spans] if reading.in_utf16 else spans
            return [*_tags([_located(span, texts[item], tally) for span in spans], tokens[item], tally)]
        except ValueError as error:
            raise InputError(
                f"{reading.sheet.place(place)}: {error} in {bare(column)!r}. The text may have been changed since it "
                "was annotated. Export it again, or correct the offsets."
            ) from None

    labels, gold = [], []
    for place, item, spans, truth in zip(votes.index, votes["item"], marked, _parsed(reading, "gold"), strict=True):
        labels += tags(spans, item, place, counts)
        gold += tags(truth, item, place, Counter())
    lengths = np.array([len(tokens[item][0]) for item in votes["item"]])
    if not lengths.any():
        raise InputError(f"{reading.sheet.name}: the texts in {bare(column)!r} are empty. Export them too.")
    reading.left_out["without a text"] += int((lengths == 0).sum())
    by_token = votes.iloc[np.arange(len(votes)).repeat(lengths)]
    positions = pd.Series(np.concatenate([np.arange(length) for length in lengths]), by_token.index)
    ids = token_ids(by_token["item"], positions)
    reading.votes = by_token.assign(item=ids, label=labels, gold=pd.array(gold, "str"))
    reading.inputs = _token_table(texts, tokens, inputs.drop(columns=column))
    reading.texts, reading.by_token, reading.rows = pd.Series(texts, dtype="str"), True, None
    reading.said["text"] = f"text={bare(column)!r}"
    reading.forget_repeats()


def _parsed(reading: Reading, column: str) -> list[list[Span] | None]:
    found: list[list[Span] | None] = []
    for place, cell in reading.votes[column].items():
        try:
            found.append(choices.spans_in(cell) if isinstance(cell, str) else None)
        except ValueError as error:
            raise InputError(
                f"{reading.sheet.place(place)}: {reading.question!r} holds {error}. Pick the spans with "
                f"{option('label')}. A table of tags needs a column named token."
            ) from None
    return found


def _text_column(reading: Reading, inputs: pd.DataFrame, marked: list[list[Span] | None]) -> str:
    """The input that the spans fit best. Among equals, one that is named as a text, or else the longest."""
    spans = [(item, span) for item, some in zip(reading.votes["item"], marked, strict=True) for span in some or ()]

    def merit(column: str) -> tuple[float, ...]:
        texts = inputs[column].to_dict()
        quoted_from = sum(span.text.strip() in texts[item] for item, span in spans if span.text)
        inside = float(np.mean([span.start < len(texts[item]) for item, span in spans] or [True]))
        is_named = bool(names.matching([bare(column)], names.TEXT))
        return quoted_from, round(inside, 1), is_named, inputs[column].str.len().mean()

    merits = {column: merit(column) for column in inputs if not cells.holds(inputs[column], list)}
    best = max(merits, key=merits.__getitem__, default=None)
    if best is None or not (any(merits[best][::2]) or (merits[best][1] > 0.5 and cells.are_prose(inputs[best]))):
        raise InputError(
            f"{reading.sheet.name} has spans, but not the texts that they mark. "
            "Add a column named text, with the same text in all rows of an item."
        )
    return best


def _check_one_text(reading: Reading, column: str) -> None:
    """Offsets into one version of a text mean nothing in another."""
    if reading.rows is None or column not in reading.rows:
        return
    shown = pd.DataFrame({"item": reading.votes["item"], "text": reading.rows[column].to_numpy()})
    versions = shown[shown["text"] != ""].drop_duplicates()
    if len(later := versions[versions["item"].duplicated()]):
        raise InputError(
            f"{reading.sheet.place(later.index[0])}: item {later['item'].iloc[0]!r} has another {bare(column)!r} than "
            "in an earlier row, so their spans cannot be compared. Give it one text, or give each text its own id."
        )


def _own_tokens(reading: Reading, texts: dict[str, str]) -> dict[str, Tokens]:
    """The tokens that the tool showed, where it exports them and they fit the text."""
    found: dict[str, Tokens] = {}
    if reading.tokens is None:
        return found
    listed = reading.tokens[~reading.tokens.index.duplicated()]
    for place, item in reading.votes["item"].drop_duplicates().items():
        try:
            words = [word for word in choices.spans_in(listed[place]) if (word.text or "").strip()]
        except ValueError:
            continue
        if words and all(texts[item][word.start : word.end] == word.text for word in words):
            found[item] = [word.start for word in words], [word.end for word in words]
    return found


def _located(span: Span, text: str, counts: Counter[str]) -> Span:
    """Browsers count an emoji as two characters, and a Windows line end as one. The span's own text shows that."""
    counts["all"] += 1
    copy = _squeezed(span.text or "")
    if not copy or copy == _squeezed(text[span.start : span.end]):
        if not span.start <= span.end <= len(text) + _DRIFT or len(text) <= span.start < span.end:
            raise ValueError(f"the span from {span.start} to {span.end} does not fit the {len(text):,} characters")
        return span
    before = text[: span.start + text.count("\r\n")]
    reach = _DRIFT + before.count("\r\n") + sum(ord(sign) > 0xFFFF for sign in before)
    words = (span.text or "").replace("\\n", " ").split()
    found = [match.span() for match in re.finditer(r"\s*".join(map(re.escape, words)), text)]
    as_browsers_count = _in_characters(span, text).start
    start, end = min(found, key=lambda edges: abs(edges[0] - as_browsers_count), default=(np.inf, np.inf))
    if abs(start - span.start) > reach:
        raise ValueError(f"the span {span.text!r} is not at characters {span.start} to {span.end}")
    counts["moved"] += 1
    return span._replace(start=int(start), end=int(end))


def _in_characters(span: Span, text: str) -> Span:
    """From offsets in UTF-16 units, of which an emoji has two."""
    units = text.encode("utf-16-le")
    start, end = (
        edge - len(units[: 2 * edge]) // 2 + len(units[: 2 * edge].decode("utf-16-le", "ignore")) for edge in span[:2]
    )
    return span._replace(start=start, end=end)


def _squeezed(text: str) -> str:
    """Label Studio writes a line end inside a span as a backslash and an n."""
    return "".join(text.replace("\\n", " ").split())


def _tags(spans: Iterable[Span], tokens: Tokens, counts: Counter[str]) -> list[str]:
    """A span takes every token that it touches. Of spans that share a token, the longest stays, or else the first."""
    starts, ends = tokens
    stretches = set()
    for span in spans:
        first, stop = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if first >= stop or span.start == span.end:
            counts["empty"] += 1
            continue
        counts["widened"] += starts[first] < span.start or span.end < ends[stop - 1]
        stretches.add((first, stop, span.kind))
    tags = [OUTSIDE] * len(starts)
    for first, stop, kind in sorted(stretches, key=lambda one: (one[0] - one[1], one)):
        if set(tags[first:stop]) == {OUTSIDE}:
            tags[first:stop] = [f"B-{kind}", *[f"I-{kind}"] * (stop - first - 1)]
        else:
            counts["overlapping"] += 1
    return tags


def _token_table(texts: dict[str, str], tokens: dict[str, Tokens], inputs: pd.DataFrame) -> pd.DataFrame:
    """A row a token, with the other ``inputs`` of its text."""
    rows = [
        (item, str(position), text[start:end], str(start), str(end))
        for item, text in texts.items()
        for position, (start, end) in enumerate(zip(*tokens[item], strict=True))
    ]
    table = pd.DataFrame(rows, columns=["sentence", "position", "token", "start", "end"], dtype="str")
    others = inputs.rename(columns={name: f"input_{name}" for name in table}).reindex(table["sentence"])
    table = pd.concat([table, others.reset_index(drop=True)], axis=1)
    return table.set_axis(token_ids(table["sentence"], table["position"]).to_numpy())
