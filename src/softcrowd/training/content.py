"""Give a question its items' content as features. It loads torch only to encode."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from softcrowd.callers import option
from softcrowd.errors import InputError, warn
from softcrowd.ids import natural_order, texts
from softcrowd.items import Content, InputColumns, Inputs, Kind
from softcrowd.notes import Note
from softcrowd.progress import Progress
from softcrowd.question import OPINIONS, Question
from softcrowd.task import Task
from softcrowd.training.compute import MAX_LENGTH, Compute
from softcrowd.training.encoders import Encoder
from softcrowd.training.hub import Pretrained, fetch_model
from softcrowd.training.language import EMBEDDERS, default_model
from softcrowd.training.ngrams import NGRAMS, Summary, Vocabulary
from softcrowd.training.scaling import fit_scaling, scaled

# An input that more items share than this is a category, such as a row of a few yes-or-no features. It is no copy.
_MOST_COPIES = 10


@dataclass(frozen=True)
class Encoding:
    """How to turn inputs into features. Without a ``model``, the default one for their kind."""

    model: str | None = None
    compute: Compute = field(default_factory=Compute)
    max_length: int = MAX_LENGTH

    def pretrained(self, inputs: Inputs, *, frozen: bool = True) -> Pretrained | None:
        kind = inputs.kind
        if self.model == NGRAMS:
            if kind.modality != "text":
                raise InputError(f"The input is {inputs.columns}, and {option('model', NGRAMS)} reads only texts.")
            return None
        if kind.modality:
            name = self.model or default_model(kind, inputs.table, frozen=frozen)
            return replace(fetch_model(name), middle_layer=frozen and name.partition("@")[0] in EMBEDDERS)
        if self.model:
            raise unread(inputs.columns, "model")
        return None

    def tries_ngrams(self, kind: Kind) -> bool:
        return kind.modality == "text" and self.model in (None, NGRAMS)


def unread(columns: InputColumns, needless: str) -> InputError:
    return InputError(
        f"The input is numeric {columns}, which no pretrained model reads. Leave out {option(needless)}, or name "
        f"another input, as in {option('columns.text')}."
    )


def with_content(question: Question, encoding: Encoding, progress: Progress) -> Question:
    """From the question's own inputs."""
    assert question.inputs is not None
    kind, table = question.inputs.kind, question.inputs.table
    inputs = table[list(kind.columns)].reset_index(drop=True)
    pretrained, ngrams = encoding.pretrained(question.inputs), None
    if encoding.model == NGRAMS:
        features = Summary.of(kind, inputs).features(kind, inputs)
    else:
        encoder = Encoder(kind, pretrained, encoding.max_length)
        features = encoder.encode_cached(inputs, encoding.compute, progress)
        if encoder.has_run and (truncated := encoder.truncated(inputs)):  # counting would load the tokeniser
            warn(Note("truncated", texts=truncated, of=len(inputs)))
        features = scaled(features, **fit_scaling(features))
    if question.target == OPINIONS and encoding.tries_ngrams(kind):
        ngrams = Vocabulary.of(kind, inputs).features(kind, inputs)
    return _attached(question, table["item"], features, _groups(kind, inputs), ngrams)


def task_with_content(task: Task, features: np.ndarray) -> Question:
    """In a study, where ``features`` are the voted items'. The task's own groups are held out whole too."""
    copies, units = _groups(task.kind, task.inputs(task.voted)), task.units[task.voted]
    units = copies.max() + 1 + units
    links = sparse.coo_array((np.ones(len(units)), (copies, units)), (units.max() + 1,) * 2)
    groups = csgraph.connected_components(links, directed=False)[1][copies]
    return _attached(task.question, task.ids(task.voted), features, groups)


def _attached(
    question: Question, ids: pd.Series, features: np.ndarray, groups: np.ndarray, ngrams: sparse.csr_array | None = None
) -> Question:
    """The rows go in the order of their ids, so that the order of the file decides nothing."""
    order = natural_order(texts(ids))
    items, groups = pd.Index(texts(ids), dtype="str")[order], pd.factorize(groups[order])[0]
    content = Content(items, features[order], groups, None if ngrams is None else ngrams[order])
    return replace(question, content=content)


def _groups(kind: Kind, inputs: pd.DataFrame) -> np.ndarray:
    """Numbers what is held out together: a sentence's words, and the copies of an input."""
    units = kind.units(inputs)
    twins = pd.factorize(np.array(kind.examples(inputs), dtype=object))[0]
    copies = pd.Series(units).groupby(twins).transform("nunique").to_numpy()
    return np.where(copies <= _MOST_COPIES, twins, twins.max() + 1 + units)
