"""Stretches of a text, each of a type. An item is a token, and its label a BIO tag.

O is outside every span, B- begins one, and I- goes on with it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.evaluation.predictions import Predictions, SpanPredictions
from softcrowd.ids import among
from softcrowd.schemes.scheme import Mark, Unit, stretches
from softcrowd.schemes.single import Single

OUTSIDE = "O"
# BIOES and BILOU also mark a span's last token (E, L), and a span of one token (S, U).
_TAG = re.compile(r"([BIESLU])[-_](.+)|([BI])", re.IGNORECASE)
_BEGINS = ("B", "S", "U")
_UNTYPED = "span"
_SPAN_JOINER = "\n"
_LONE_INSIDE = 1e-9  # lent by each I- to its B-, so that a sure I- that follows nothing begins a span

Span = tuple[int, int, str, str]  # start, end, type and words


class Spans(Single):
    name = "spans"
    default_method = "segments"
    subject = "sentence"
    meaning = "An answer marks spans of a sentence."
    counted = "tokens"
    terms = "Accuracy and F1 are percentages. F1 counts spans with the right type and edges; the others count tokens."
    picks_one = False
    empty_is_vote = True
    of_tokens = True

    def parse(self, picks: Sequence[Any]) -> str | None:
        """A token's tag. A bare type goes on with a span of that type, or else begins one."""
        pick = super().parse(picks)
        if pick is None:
            return None
        if str(pick) in (OUTSIDE, "o", "0", "_"):
            return OUTSIDE
        if not (tag := _TAG.fullmatch(str(pick))):
            return f"I-{pick}"
        place = (tag[1] or tag[3]).upper()
        return f"{'B' if place in _BEGINS else 'I'}-{tag[2] or _UNTYPED}"

    def names(self, label: str) -> list[str]:
        return [] if label == OUTSIDE else [label[2:]]

    def respelt(self, label: str, spelling: Mapping[str, str], classes: Sequence[str]) -> str:
        return label if label == OUTSIDE else label[:2] + spelling[label[2:]]

    def classes(self, names: Sequence[str]) -> list[str]:
        return [OUTSIDE, *(f"{place}-{name}" for name in names for place in "BI")]

    def rows(self, voted: pd.Index, items: pd.DataFrame, sentences: pd.DataFrame | None) -> pd.DataFrame:
        """Tokens are in reading order, and bring their whole sentence and its ``text``."""
        assert sentences is not None
        rows = items[among(items["sentence"], items["sentence"][among(items["item"], voted)])].reset_index(drop=True)
        text = sentences.set_index("sentence")["text"].astype(object)
        return rows.assign(text=pd.Series(text.to_numpy()[text.index.get_indexer(rows["sentence"])], dtype=object))

    def subjects(self, rows: pd.DataFrame) -> pd.Series:
        return rows["sentence"]

    def units(self, codes: np.ndarray, classes: Sequence[str]) -> Iterator[Unit]:
        """O goes last, so that a tie goes to the span: people miss spans more often than they invent them."""
        yield Unit(np.where(codes < 0, -1, (codes - 1) % len(classes)), [*classes[1:], OUTSIDE])

    def together(self, softs: Sequence[np.ndarray]) -> np.ndarray:
        return np.roll(softs[0], 1, axis=1)

    def decode(self, items: pd.DataFrame, classes: Sequence[str], soft: np.ndarray) -> pd.DataFrame:
        """A token without a label is outside every span, and has no probabilities."""
        tags = self.clear_codes(soft, classes, sentence_numbers(items))
        soft = np.where(tags[:, None] < 0, np.nan, soft)
        head = items[["sentence", "position", "token"]].reset_index(drop=True)
        head = head.assign(label=pd.Index([*classes, OUTSIDE])[tags], confidence=soft[np.arange(len(soft)), tags])
        return pd.concat([head, pd.DataFrame(soft, columns=[f"p_{name}" for name in classes])], axis=1)

    def confidence(self, table: pd.DataFrame) -> pd.Series:
        """That of the sentence's least sure token, so that sentences stay whole."""
        return table["confidence"].groupby(table["sentence"]).transform("min")

    def review(self, table: pd.DataFrame, rows: pd.DataFrame, classes: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
        """A sentence's label lists its spans, and its confidence is that of its least sure token."""
        items = self.whole_answers(rows[["item"]].assign(annotator="", label=table["label"]), rows)[["item", "label"]]
        least = table.sort_values("confidence", kind="stable").drop_duplicates("sentence").set_index("sentence")
        least = least.loc[items["item"]].set_axis(items.index)
        return items.assign(confidence=least["confidence"], least_sure_token=least["token"]), least["confidence"]

    def whole_answers(self, votes: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
        """A row for each reading of a sentence. The column ``spans`` has each span's start, end, type and words."""
        who = ["item", "annotator"]
        again = votes.groupby(who, sort=False).cumcount(ascending=False)
        tags = votes.assign(row=pd.Index(rows["item"]).get_indexer(pd.Index(votes["item"])), again=again)
        tags = tags[tags["row"] >= 0].sort_values(["annotator", "again", "row"], ignore_index=True)
        tokens = rows.iloc[tags["row"]]
        tags["item"] = tokens["sentence"].array
        reading = tags.groupby([*who, "again"], sort=False).ngroup().to_numpy()
        table = tags.drop_duplicates([*who, "again"])[who].reset_index(drop=True)
        starts, ends, texts = (tokens[name].tolist() for name in ("start", "end", "text"))
        labels, spans = tags["label"].tolist(), [list[Span]() for _ in range(len(table))]
        for first, last in zip(*span_edges(tags["label"].astype("str")), strict=True):
            start, end = starts[first], ends[last]
            spans[reading[first]].append((start, end, labels[first][2:], texts[first][start:end]))
        return with_spans(table, spans)

    def marks(self, answer: str) -> frozenset[Mark]:
        """Of an answer as ``placed`` spells it."""
        spans = (span.partition(" ") for span in answer.split(_SPAN_JOINER) if span)
        return frozenset((kind, place) for place, _, kind in spans)

    def clear_codes(self, soft: np.ndarray, classes: Sequence[str], sentences: np.ndarray) -> np.ndarray:
        """Valid tags. They have no ties, as a span needs all its tokens."""
        labelled = self.has_label(soft)
        tags, chances = np.full(len(soft), -1), soft[labelled]
        chances[:, 1::2] += _LONE_INSIDE * chances[:, 2::2]
        tags[labelled] = best_tags(self.logits(chances), classes, stretches(sentences, labelled))
        return tags

    def model_labels(self, items: pd.DataFrame, classes: list[Any], probs: np.ndarray) -> Any:
        return self.decode(items, classes, probs)["label"].array

    def predictions(
        self, logits: np.ndarray, gold: np.ndarray, halves: np.ndarray, classes: Sequence[str], sentences: np.ndarray
    ) -> Predictions:
        return SpanPredictions(logits, gold, halves, best_tags(logits, classes, sentences), classes, sentences)


def listed(spans: Iterable[Span]) -> str:
    """A sentence's answer for a person to read."""
    return " | ".join(f"{kind}: {words}" for _, _, kind, words in spans)


def placed(spans: Iterable[Span]) -> str:
    """A sentence's answer in a form that is equal exactly for equal spans."""
    return _SPAN_JOINER.join(sorted(f"{start}-{end} {kind}" for start, end, kind, _ in spans))


def with_spans(table: pd.DataFrame, spans: Sequence[Sequence[Span]]) -> pd.DataFrame:
    labels = pd.array([listed(own) for own in spans], "str")
    return table.assign(label=labels, spans=pd.Series(map(tuple, spans), table.index, dtype=object))


def in_sentences(words: pd.Series, numbers: np.ndarray, names: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tokens and the sentences of a ``Question``, where each text is its ``words`` with spaces between them.

    ``numbers`` has each word's sentence, and ``names`` its id, which one of its words is enough to give.
    """
    width = words.str.len()
    end = (width + 1).groupby(numbers).cumsum() - 1
    columns = {"sentence": names.groupby(numbers).transform("first"), "position": words.groupby(numbers).cumcount()}
    tokens = pd.DataFrame(columns | {"token": words, "start": end - width, "end": end})
    return tokens, tokens.groupby("sentence", sort=False)["token"].agg(" ".join).rename("text").reset_index()


def sentence_numbers(tokens: pd.DataFrame) -> np.ndarray:
    """From the columns sentence and position. Two sentences in a row may have one id."""
    return np.cumsum(((tokens["sentence"] != tokens["sentence"].shift()) | (tokens["position"].diff() <= 0)).to_numpy())


def best_tags(scores: np.ndarray, classes: Sequence[str], sentences: np.ndarray) -> np.ndarray:
    """The valid tags with the highest sum of ``scores``, which has shape (tokens, classes), by Viterbi's algorithm.

    An I- tag must follow the B- or I- of its type in the same sentence. Ties go to the first class.
    """
    if not len(scores):
        return np.empty(0, int)
    inner = np.flatnonzero([name.startswith("I-") for name in classes])
    begins = np.array([list(classes).index(f"B-{classes[tag][2:]}") for tag in inner.tolist()], np.intp)
    starts = np.flatnonzero(np.append(True, sentences[1:] != sentences[:-1]))
    position = np.arange(len(scores)) - np.repeat(starts, np.diff(starts, append=len(scores)))
    steps = np.split(np.argsort(position, kind="stable"), np.cumsum(np.bincount(position))[:-1])[1:]

    best, before = np.array(scores, float), np.zeros(scores.shape, np.int32)
    best[starts[:, None], inner] = -np.inf
    for rows in steps:  # all sentences move in step
        last = best[rows - 1]
        before[rows] = last.argmax(axis=1)[:, None]
        before[rows[:, None], inner] = np.where(last[:, begins] >= last[:, inner], begins, inner)
        best[rows] += np.take_along_axis(last, before[rows], axis=1)
    tags = best.argmax(axis=1)
    for rows in reversed(steps):
        tags[rows - 1] = before[rows, tags[rows]]
    return tags


def is_tag(label: str) -> bool:
    return label == OUTSIDE or (_TAG.fullmatch(label) is not None and label[0].isupper())


def valid_tags(tags: pd.Series, follows: np.ndarray) -> pd.Series:
    """An I- that goes on with nothing becomes a B-. A tag ``follows`` if it is for the token after the one before."""
    kinds = tags.str[2:]
    goes_on = follows & (kinds == kinds.shift()).to_numpy()
    return tags.mask(tags.str.startswith("I-").to_numpy() & ~goes_on, "B-" + kinds)


def span_edges(tags: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last row of each span, in valid tags that are in reading order."""
    goes_on = np.append(tags.str.startswith("I-").to_numpy()[1:], False)
    is_last = (tags != OUTSIDE).to_numpy() & ~goes_on
    return np.flatnonzero(tags.str.startswith("B-").to_numpy()), np.flatnonzero(is_last)


def span_table(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """A row a span, from a ``table`` of ``Spans.decode``, or whole sentences of it, and its ``rows``.

    A span's confidence is that of its least sure token, or the chance that it goes no further if that is lower.
    """
    tokens = table.join(rows[["start", "end", "text"]].reset_index(drop=True))
    first, last = span_edges(tokens["label"])
    sentence, confidence = tokens["sentence"].to_numpy(), tokens["confidence"].to_numpy()
    start, end, kind = tokens["start"].to_numpy()[first], tokens["end"].to_numpy()[last], tokens["label"].str[2:]
    goes_on = np.zeros(len(tokens))
    for name in kind.iloc[first].unique():
        rows = np.flatnonzero((kind == name).to_numpy()[:-1] & (np.diff(sentence_numbers(tokens)) == 0))
        goes_on[rows] = np.nan_to_num(tokens[f"p_I-{name}"].to_numpy()[rows + 1])
    whole, position = tokens["text"].iloc[first], tokens["position"].to_numpy()
    columns = {
        "sentence": pd.array(sentence[first], "str"),
        "start": start,
        "end": end,
        "text": pd.array([text[a:b] for text, a, b in zip(whole, start, end, strict=True)], "str"),
        "label": kind.iloc[first].array,
        "confidence": np.minimum(
            [confidence[a : b + 1].min() for a, b in zip(first, last, strict=True)], 1 - goes_on[last]
        ),
        "first_token": position[first],
        "last_token": position[last],
    }
    return pd.DataFrame(columns)


SPANS = Spans()
