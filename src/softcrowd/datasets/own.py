"""A user's own task, from their files. All that could stop a study later is checked here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.datasets import holdout
from softcrowd.datasets.majority import majority_of
from softcrowd.datasets.own_settings import Holdout, OwnTask
from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import encode
from softcrowd.items import KINDS, InputColumns, Kind
from softcrowd.question import OPINIONS, Question
from softcrowd.readers.inputs import carried_sheet
from softcrowd.readers.item_answers import scheme_gold, with_token_ids
from softcrowd.readers.items import ItemTable, check_known, read_items
from softcrowd.readers.keyed import read_sheet, to_classes
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.votes import read_votes
from softcrowd.schemes.single import SINGLE
from softcrowd.task import Task, tied_of

_VOTE = ["item", "annotator", "label", "seconds"]
_FEWEST_TRAINING, _FEWEST_TEST = 5, 2


@dataclass
class Built:
    task: Task
    summary: list[str]
    image_files: list[Path]
    columns: InputColumns


def build(own: OwnTask, paths: Mapping[str, str]) -> Built:
    """``paths`` says where each file that ``own`` names is."""
    test, options = own.test, replace(own.read, classes=tuple(own.classes) or own.read.classes)
    read = read_votes(
        [paths[name] for name in own.votes], options, pool=test.column if test.by == "annotators" else None
    )
    read.scheme.check_trainable()
    if own.target == OPINIONS:
        read.scheme.check_has_opinions()
    columns, ignored = own.columns.model_dump(exclude_none=True), [test.column] if test.column else []
    sheet = read_sheet(paths[own.items]) if own.items else carried_sheet(read)
    parts = [_read(sheet, columns, read, ignore=[] if test.by == "annotators" else ignored)]
    items, votes, summary = parts[0].table, read.votes, [read.summary]
    items["gold"] = _filled_gold(items, read.gold.set_index("item")["gold"])
    others = votes.iloc[:0]
    if test.file:
        parts.append(_read(read_sheet(paths[test.file]), columns, read, numbered=True))
        if test.votes:
            more = read_votes([paths[name] for name in test.votes], _like(read, options))
            check_known(more.votes["item"], parts[1].table["item"], paths[test.votes[0]], parts[1].sheet.name)
            others = more.votes.assign(label=to_classes(more.votes["label"].tolist(), read.classes))
            summary.append(more.summary)
        items, others = _with_test_file(parts[0], parts[1], others)
    check_known(votes["item"], items["item"], paths[own.votes[0]], sheet.name)
    if own.target == OPINIONS:  # so that every test item has votes
        items["gold"] = items["gold"].where(np.zeros(len(items), bool))
    classes, kind = read.classes, KINDS[parts[0].kind]
    if read.scheme is SINGLE:
        classes = _classes(items, others, read.classes, bool(options.classes), parts[-1].sheet.name)
    task = Task(kind, classes, items.assign(tied=False), keep_repeats=options.keep_repeats, scheme=read.scheme)
    task.anonymous, task.scores_ties, items = read.anonymous, False, task.items

    pooled = _test_pool(test, read)
    if pooled.any():
        task.shift = "annotators"
        _take_majority(task, votes[pooled], np.ones(len(items), bool))
    if test.by == "group":
        items["group"] = parts[0].column(str(test.column), "test.column").to_numpy()
    if not test.file:
        items["split"] = np.where(_held_out(test, parts[0], task, votes, pooled), "test", "train")
    on_test = votes["item"].isin(items["item"][items["split"] == "test"]).to_numpy()
    task.test_votes = pd.concat([others, votes[on_test & pooled if pooled.any() else on_test]]).reindex(columns=_VOTE)
    task.votes = votes[~on_test & ~pooled].reindex(columns=_VOTE)
    if read.scheme.of_tokens:  # so that the stored votes read as a token table
        task.votes = task.votes.merge(read.items[["item", "sentence", "position", "token"]], how="left")

    by_votes = (items["split"] == "test") & items["gold"].isna()
    _take_majority(task, task.test_votes, by_votes.to_numpy())
    target = "target: the test pool's majority" if pooled.any() else _target(by_votes & items["gold"].notna(), items)
    if own.target == OPINIONS:
        task.target, items["tied"], target = OPINIONS, False, "target: each of the test votes"
    task = replace(task, items=_usable(task), note="; ".join(filter(None, [own.note, target])))
    _report_overlap(task.items, kind)
    summary += [part.summary for part in parts] + ([target] if target else [])
    if tied := (~task.scored).sum():
        summary.append(f"The votes tie on {tied:,} of {len(task.test):,} test items, which are not scored.")
    return Built(task, summary, [file for part in parts for file in part.image_files], parts[0].columns)


def _read(sheet: Sheet, columns: Mapping[str, Any], votes: Question, **how: Any) -> ItemTable:
    """The items, with NaN for no gold."""
    read = read_items(with_token_ids(sheet, votes), columns, **how)
    read.table["gold"] = scheme_gold(read, votes)
    return read


def _like(votes: Question, options: ReadOptions) -> ReadOptions:
    """Options that read the test set's votes as the training votes were read."""
    if votes.scheme is SINGLE:
        return options
    return replace(options, scheme=votes.scheme.name, classes=votes.scheme.all_names(votes.classes))


def _test_pool(test: Holdout, read: Question) -> np.ndarray:
    """Which votes are by the annotators who stand for deployment."""
    if test.by != "annotators":
        return np.zeros(len(read.votes), bool)
    if read.anonymous:
        raise InputError(f"{read.names[0]} does not say who cast the votes. Split the test set in another way.")
    cells = read.votes["annotator" if test.annotators else "pool"]
    return holdout.by_values(cells, test.annotators or test.values, "test")


def _take_majority(task: Task, votes: pd.DataFrame, rows: np.ndarray) -> None:
    """The majority of the ``votes`` becomes the gold of the ``rows``. A span needs all its words, so a tie on one
    word is a tie on its sentence.
    """
    items, scheme = task.items, task.scheme
    majority = majority_of(votes, items["item"], task.classes, scheme, task.sentences)
    tied = rows & tied_of(votes, items["item"], task.classes, scheme)
    items["gold"] = items["gold"].mask(rows, pd.Series(majority, items.index, dtype="str"))
    items["tied"] |= np.isin(task.sentences, task.sentences[tied]) if scheme.of_tokens else tied


def _filled_gold(items: pd.DataFrame, known: pd.Series) -> pd.Series:
    """The items' gold, with gaps filled from ``known``, which is indexed by item."""
    return items["gold"].fillna(items["item"].map(known).astype("str"))


def _with_test_file(train: ItemTable, test: ItemTable, test_votes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both files' items. An item in both is only tested on; a test file that reuses ids gets a prefix."""
    widths = {len(part.table["features"].iloc[0]) for part in (train, test) if part.kind == "features"}
    differing_features = widths and (len(widths) > 1 or sorted(train.columns.names) != sorted(test.columns.names))
    if train.kind != test.kind or differing_features:
        raise InputError(
            f"{train.sheet.name} has {train.columns}, but {test.sheet.name} has {test.columns}. "
            f"Give both files the same inputs, or name them under {option('columns')}."
        )
    ours, theirs = train.table.assign(split="train"), test.table.assign(split="test")
    kind = KINDS[train.kind]
    known = dict(zip(ours["item"], kind.examples(ours), strict=True))
    same = [
        known[item] == value for item, value in zip(theirs["item"], kind.examples(theirs), strict=True) if item in known
    ]
    if same and all(same):
        warn(
            f"{len(same):,} items are in both {train.sheet.name} and {test.sheet.name}. They are kept out of training."
        )
        theirs["gold"] = _filled_gold(theirs, ours.set_index("item")["gold"])
        ours = ours[~ours["item"].isin(theirs["item"])]
    elif same:
        theirs["item"], test_votes = "test:" + theirs["item"], test_votes.assign(item="test:" + test_votes["item"])
    if kind.unit:
        ours[kind.unit], theirs[kind.unit] = "train:" + ours[kind.unit], "test:" + theirs[kind.unit]
    return pd.concat([ours, theirs], ignore_index=True), test_votes


def _classes(items: pd.DataFrame, test_votes: pd.DataFrame, voted: list[str], declared: bool, file: str) -> list[str]:
    """Respell the gold in place, and add any class that only the gold or the test votes have."""
    items["gold"] = pd.Series(to_classes(items["gold"].fillna("").tolist(), voted), items.index).replace("", None)
    seen = set(items["gold"].dropna()) | set(test_votes["label"])
    if not (new := sorted(seen - set(voted))):
        return voted
    if declared or len(new) == len(seen):
        raise InputError(
            f"The gold in {file} or the items has {quoted(new)}, but the classes are {quoted(voted, 20)}. "
            f"Spell them alike, or set {option('columns.gold')} or {option('classes')}."
        )
    warn(f"No training vote is for {quoted(new)}, so no model will predict that.")
    return list(encode(pd.Series(voted + new))[1])


def _held_out(test: Holdout, part: ItemTable, task: Task, votes: pd.DataFrame, pooled: np.ndarray) -> np.ndarray:
    items, units, scheme = task.items, task.sentences, task.scheme
    scorable = (items["gold"].notna() | (items["item"].isin(votes["item"]) & (test.by != "annotators"))).to_numpy()
    held = np.zeros(len(items), bool)
    if test.by in ("random", "annotators"):
        rare = None
        if test.oversample_rare:
            majority = pd.Series(majority_of(votes, items["item"], task.classes, scheme, units), items.index, "str")
            rare = 1 + scheme.strata(scheme.codes(items["gold"].fillna(majority)[scorable], task.classes))
        held[scorable] = holdout.at_random(units[scorable], test.share, test.seed, rare)
        if test.by == "annotators":  # what only the test pool has seen cannot be trained on
            held |= scorable & ~items["item"].isin(votes["item"][~pooled]).to_numpy()
    else:
        cells = part.column(str(test.column), "test.column")
        if test.by == "time":
            held[scorable] = holdout.latest(
                holdout.as_times(cells[scorable], part.sheet.name, part.sheet.unit), test.share
            )
        elif test.by == "column" or test.values:
            held = holdout.by_values(
                cells, test.values or ["test"], f"test.values, in {test.column!r} of {part.sheet.name}"
            )
        else:
            held[scorable] = holdout.at_random(encode(cells[scorable])[0], test.share, test.seed)
    return np.isin(units, units[held])


def _target(by_votes: pd.Series, items: pd.DataFrame) -> str:
    scored = (items["split"] == "test") & items["gold"].notna()
    if not by_votes.any():
        return ""
    part = "" if by_votes.sum() == scored.sum() else f" for {by_votes.sum():,} of {scored.sum():,} test items"
    return f"no gold{part}: the target is the majority of the held-out votes"


def _usable(task: Task) -> pd.DataFrame:
    """The items that can be learnt from or scored. For spans, words without a label stay in their sentence."""
    items, kind, classes = task.items, task.kind, task.classes
    is_test = items["split"] == "test"
    usable = (is_test & items["gold"].notna()) | (~is_test & items["item"].isin(task.votes["item"]))
    if task.scheme.of_tokens:
        usable = usable.groupby(task.sentences).transform("any")
    for side, lacking in (
        (~is_test, "training items have no votes"),
        (is_test, "test items have no votes" if task.target == OPINIONS else "test items have neither gold nor votes"),
    ):
        if len(lost := items["item"][side & ~usable]):
            warn(f"{len(lost):,} {lacking}, and are left out: {quoted(lost, 3)}.")
    items = items[usable].reset_index(drop=True)
    sizes = items[(items["split"] != "test") | ~items["tied"]].groupby("split")[kind.unit or "item"].nunique()
    train, test = sizes.get("train", 0), sizes.get("test", 0)
    needed = "its `votes`" if task.target == OPINIONS else "a gold column"
    if train < _FEWEST_TRAINING or test < _FEWEST_TEST:
        raise InputError(
            f"This leaves {train} training examples with votes, and {test} test examples with gold or a majority. "
            f"A study "
            f"needs {_FEWEST_TRAINING} and {_FEWEST_TEST}. Change `test`, or give the test file {needed}."
        )
    if len(classes) < 2 and task.scheme.picks_one:
        raise InputError(f"Every vote is {classes[0]!r}, so there is nothing to learn. Check {option('label')}.")
    return items


def _report_overlap(items: pd.DataFrame, kind: Kind) -> None:
    content, is_test = pd.Series(kind.examples(items), items.index, dtype=object), items["split"] == "test"
    trained = set(content[~is_test])
    if len(twins := items["item"][is_test & content.map(trained.__contains__)]):
        warn(
            f"{len(twins):,} test items have the same input as a training item, which flatters the "
            f"scores: {quoted(twins, 5)}."
        )
