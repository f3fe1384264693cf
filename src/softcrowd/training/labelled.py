"""The task that `fit` learns: a question's inputs, with soft labels from its votes and gold."""

from dataclasses import dataclass, replace

import numpy as np

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.ids import among
from softcrowd.items import Inputs
from softcrowd.labels.estimate import Labels, estimate
from softcrowd.question import OPINIONS, Question
from softcrowd.task import Task, vote_shares
from softcrowd.training.description import GIVEN
from softcrowd.training.splits import FOLDS


@dataclass(frozen=True)
class Labelled:
    """The model learns ``targets``, the items' soft labels. It is judged by ``labels``, their likeliest answers in
    the scheme's codes, and by ``soft``: the vote shares, or what the user gave in their place.

    A word without votes or gold stays in the task, as its sentence needs it. Its row of ``targets`` is all 0.
    """

    task: Task
    targets: np.ndarray
    soft: np.ndarray
    labels: np.ndarray
    method: str
    target: str
    inputs: Inputs


def is_labelled(question: Question) -> np.ndarray:
    """Which of the inputs have votes or a whole gold answer."""
    assert question.inputs is not None
    ids = question.inputs.table["item"]
    return among(ids, question.votes["item"]) | question.scheme.is_known(question.gold_of(ids))


def learnable(question: Question, soft: np.ndarray | None = None) -> Question:
    """With only the inputs that are labelled, and the rest of their sentences. It must leave something to learn.

    Given ``soft`` labels may differ where their likeliest answers do not.
    """
    assert question.inputs is not None
    kind, table = question.inputs.kind, question.inputs.table
    if len({*question.coded.answers, *question.gold["gold"]}) < 2 and (soft is None or not np.ptp(soft, axis=0).any()):
        every = question.coded.answers[0]
        raise InputError(f"Every vote is {every!r}, so there is nothing to learn. Check {option('label')}.")
    units = kind.units(table)
    table = table[np.isin(units, units[is_labelled(question)])].reset_index(drop=True)
    if (distinct := len(set(kind.examples(table)))) < FOLDS:
        raise InputError(
            f"There are {distinct} different inputs with votes ({question.inputs.columns}), and a model needs {FOLDS}."
        )
    return replace(question, inputs=replace(question.inputs, table=table))


def labelled_task(labels: Labels, seed: int) -> Labelled:
    """Of a ``learnable`` question. Gold on only some classes of an item steers its label, but scores no model."""
    question, scheme = labels.question, labels.question.scheme
    assert question.inputs is not None
    table, ids = question.inputs.table, question.inputs.table["item"]
    gold = ids.map(question.gold.set_index("item")["gold"]).astype("str").where(scheme.is_known(question.gold_of(ids)))
    task = Task(
        question.inputs.kind, question.classes, table.assign(split="train", gold=gold), question.votes, scheme=scheme
    )
    targets = soft = judges = labels.of_items(ids)
    if labels.method != GIVEN and scheme.has_classes:
        soft = judges = vote_shares(question.votes, ids, question.classes, scheme)
        if question.target != OPINIONS:
            # Labels that read the content would flatter the model that is scored and calibrated against them.
            blind = labels.support if question.content is None else estimate(question, "calibrated", seed=seed).soft
            judges = labels.of_items(ids, blind)
        elif labels.method == OPINIONS:  # the model does the shrinking itself, and learns no better from these
            targets = soft
    codes = scheme.clear_codes(judges, question.classes, task.sentences)
    return Labelled(task, targets, soft, codes, labels.method, question.target, question.inputs)
