"""What a task is: training items with votes, and perhaps a shifted test set."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse, special

from softcrowd.evaluation.ties import leaders
from softcrowd.files import PathLike
from softcrowd.ids import positions
from softcrowd.items import KINDS, PAIR, Kind, Shown, input_digests
from softcrowd.question import TRUTH, Question, tidy_question
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import in_sentences
from softcrowd.tables import read_about, read_table, write_table

_VOTE = ("item", "annotator", "label")
_SCORING = ("group", "tied")
# With fewer groups than this, their examples are sampled one by one. Training needs enough to hold some out.
FEWEST_GROUPS = {"voted": 5, "test": 2}


def _no_votes() -> pd.DataFrame:
    return pd.DataFrame(columns=list(_VOTE), dtype="str")


@dataclass(eq=False)
class Task:
    """``items`` has item, split (train, validation, test), gold and the columns of the ``kind``.

    ``votes`` covers the train and validation items, which are called voted, and ``test_votes`` only test items.
    With ``shift="annotators"``, gold is the other pool's majority, so validation must not look at it.
    ``note`` goes on every figure: it says when a crowd is simulated, or gold is held-out votes.
    ``anonymous`` votes have placeholders for annotators.

    Two more columns of ``items`` may say how to score. Items that share a ``group`` are not independent. An item is
    ``tied`` if its gold is the first of several classes with equally many votes, and is then not scored. With
    ``scores_ties``, the paper's rule, validation counts the first class of a tie as the majority.
    With the ``target`` opinions, a model is scored against each vote, and not against the gold.
    """

    kind: Kind
    classes: list[str]
    items: pd.DataFrame
    votes: pd.DataFrame = field(default_factory=_no_votes)
    test_votes: pd.DataFrame = field(default_factory=_no_votes)
    shift: Literal["input", "annotators"] = "input"
    note: str = ""
    keep_repeats: bool = False
    scheme: Scheme = SINGLE
    anonymous: bool = False
    scores_ties: bool = True
    target: str = TRUTH

    def save(self, items: PathLike, votes: PathLike, test_votes: PathLike, about: Mapping[str, Any]) -> None:
        about = {**about, "classes": self.classes, "shift": self.shift, "note": self.note}
        about |= {"kind": self.kind.name, "scheme": self.scheme.name, "scores_ties": self.scores_ties}
        about |= {} if self.target == TRUTH else {"target": self.target}
        scoring = [name for name in _SCORING if name in self.items]
        as_text = dict.fromkeys(_VOTE, "str")
        write_table(
            votes, self.votes.astype(as_text), {**about, "keep_repeats": self.keep_repeats, "anonymous": self.anonymous}
        )
        write_table(test_votes, self.test_votes.astype(as_text), about)
        table = self.items[["item", "split", "gold", *scoring, *self.kind.columns]]
        write_table(
            items, table.astype({"item": "str", "gold": "str"}), {**about, "scoring": scoring}, row_group_size=8192
        )

    @classmethod
    def load(
        cls, items: PathLike, votes: PathLike | None = None, test_votes: PathLike | None = None, *, inputs: bool = False
    ) -> "Task":
        """The inputs can be large, so they are read only on request."""
        about = read_about(items)
        kind, scheme = KINDS[about["kind"]], SCHEMES[about["scheme"]]
        columns = [name for name in kind.columns if inputs or name == kind.unit]
        table = read_table(items, ["item", "split", "gold", *about["scoring"], *columns])
        task = cls(kind, about["classes"], table, shift=about["shift"], note=about["note"], scheme=scheme)
        task.scores_ties, task.target = about["scores_ties"], about.get("target", TRUTH)
        if votes:
            task.votes, of_votes = read_table(votes), read_about(votes)
            task.keep_repeats, task.anonymous = of_votes["keep_repeats"], of_votes["anonymous"]
        if test_votes:
            task.test_votes = read_table(test_votes)
        return task

    @cached_property
    def voted(self) -> np.ndarray:
        """The rows of the train and validation items."""
        return np.flatnonzero(self.items["split"] != "test")

    @cached_property
    def test(self) -> np.ndarray:
        return np.flatnonzero(self.items["split"] == "test")

    @cached_property
    def gold(self) -> np.ndarray:
        """Each item's gold in the scheme's codes: -1 if it has none or is tied."""
        return self.scheme.codes(self.items["gold"].mask(self.tied), self.classes)

    @cached_property
    def sentences(self) -> np.ndarray:
        """Numbers each item's example, which for a word is its sentence."""
        return self.kind.units(self.items)

    def majority(self, votes: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
        """The majority of the ``votes`` on the items ``rows``, in the scheme's codes: -1 for a tie or no votes."""
        shares = vote_shares(votes, self.ids(rows), self.classes, self.scheme)
        return self.scheme.clear_codes(shares, self.classes, self.sentences[rows])

    @cached_property
    def tied(self) -> np.ndarray:
        return self.items["tied"].to_numpy(bool) if "tied" in self.items else np.zeros(len(self.items), bool)

    @cached_property
    def scored(self) -> np.ndarray:
        """Which of the test items count in the scores."""
        return ~self.tied[self.test]

    @cached_property
    def units(self) -> np.ndarray:
        """Numbers what must stay together in any split: a group, else a sentence's words, else the single item."""
        examples = self.kind.units(self.items)
        units = examples.copy()
        for part in FEWEST_GROUPS:
            if self.is_grouped(part):
                rows = self.part(part)
                group = self.items["group"].iloc[rows].groupby(examples[rows]).transform("first")
                units[rows] = len(units) + pd.Index(self.items["group"].unique()).get_indexer(group)
        return units

    def is_grouped(self, part: str) -> bool:
        return self.groups(part) >= FEWEST_GROUPS[part]

    def groups(self, part: str) -> int:
        """How many groups hold an item of the part that is not tied."""
        rows = self.part(part)
        return self.items["group"].iloc[rows[~self.tied[rows]]].nunique() if "group" in self.items else 0

    @cached_property
    def twins(self) -> np.ndarray:
        """Numbers the voted items' examples. Equal inputs share a number, so that a copy never tests its original."""
        return pd.factorize(np.array(self.kind.examples(self.inputs(self.voted)), dtype=object))[0]

    def part(self, name: str) -> np.ndarray:
        return {"voted": self.voted, "test": self.test}[name]

    def ids(self, rows: np.ndarray) -> pd.Series:
        return self.items["item"].iloc[rows]

    def inputs(self, rows: np.ndarray) -> pd.DataFrame:
        return self.items[list(self.kind.columns)].iloc[rows].reset_index(drop=True)

    @cached_property
    def question(self) -> Question:
        """The votes on the voted items. The gold is there to score labels, so it stays out. Spans need the inputs."""
        asked = tidy_question(self.votes, self.classes, self.scheme, self.keep_repeats, self.anonymous)
        asked = replace(asked, target=self.target)
        if not self.scheme.of_tokens:
            return asked
        words = self.items.iloc[self.voted].reset_index(drop=True)
        named = words["item"].map(self.votes.drop_duplicates("item").set_index("item")["sentence"])
        tokens, sentences = in_sentences(words["word"], self.sentences[self.voted], named)
        return replace(asked, items=pd.concat([words[["item"]], tokens], axis=1), sentences=sentences)

    def shown(self, name: str) -> Shown:
        """The voted items' texts or images."""
        ids, inputs = self.ids(self.voted).astype("str").tolist(), self.inputs(self.voted)
        title, readable = f"{name} ({self.note})" if self.note else name, self.kind.readable
        if self.question.sentences is not None:
            return Shown(title, self.question.sentences.rename(columns={"sentence": "item"}))
        images = {item: [image] for item, image in zip(ids, inputs.get("image", ()), strict=False)}
        texts = inputs[list(readable)].assign(item=ids).astype("str")
        return Shown(title, texts, images, readable if self.kind is PAIR else ())


def stored_question(votes: PathLike) -> Question:
    """``Task.question`` from the file of votes alone, which is enough for all but spans."""
    about = read_about(votes)
    scheme, anonymous = SCHEMES[about["scheme"]], about["anonymous"]
    return tidy_question(read_table(votes), about["classes"], scheme, about["keep_repeats"], anonymous)


def vote_counts(votes: pd.DataFrame, items: pd.Series, classes: list[str]) -> np.ndarray:
    """Votes for each of ``items`` and each class."""
    rows = positions(votes["item"], items)
    counts = np.zeros((len(items), len(classes)))
    np.add.at(counts, (rows[rows >= 0], positions(votes["label"], classes)[rows >= 0]), 1)
    return counts


def vote_shares(votes: pd.DataFrame, items: pd.Series, classes: list[str], scheme: Scheme) -> np.ndarray:
    """The share of each item's votes that hold each class, or the scheme's ``no_label``."""
    rows, (label, distinct) = positions(votes["item"], items), pd.factorize(votes["label"])
    given = sparse.coo_array((rows >= 0, (rows.clip(0), label)), (len(items), len(distinct)), dtype=float)
    counts = given.tocsr() @ scheme.targets(scheme.codes(pd.Series(distinct), classes), len(classes))
    totals = np.bincount(rows[rows >= 0], minlength=len(items))[:, None]
    return np.where(totals > 0, counts / np.maximum(totals, 1), scheme.no_label)


def tied_of(votes: pd.DataFrame, items: pd.Series, classes: list[str], scheme: Scheme = SINGLE) -> np.ndarray:
    """Whether each item has votes, and they tie: between classes, or on whether to tick one."""
    shares = vote_shares(votes, items, classes, scheme)
    logits, _ = scheme.choices(scheme.logits(np.nan_to_num(shares)), np.zeros(shares.shape))
    is_tie = leaders(special.softmax(logits, axis=1)).sum(axis=1) > 1
    return scheme.has_label(shares) & is_tie.reshape(len(items), -1).any(axis=1)


def content_digest(task: Task) -> str:
    """Equal for two tasks with the same items, gold and votes, whether built or loaded with their inputs and votes."""
    content = hashlib.sha256(repr((task.kind.name, task.classes, task.shift, task.note, task.keep_repeats)).encode())
    if task.scheme is not SINGLE:
        content.update(task.scheme.name.encode())
    units, inputs = task.kind.units(task.items), input_digests(task.kind, task.items)
    items = task.items[["item", "split", "gold"]].assign(unit=units, input=inputs)
    votes = [table[list(_VOTE)].astype("str").sort_values(list(_VOTE)) for table in (task.votes, task.test_votes)]
    for table in (items.astype("str").fillna(""), *votes):
        for column in table:
            content.update(json.dumps(table[column].tolist()).encode())
    return content.hexdigest()[:16]
