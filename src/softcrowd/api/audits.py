"""The audit, with its test of candidates and its comparison with an earlier one."""

import html
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.api.given import Given
from softcrowd.api.request import Request, VotesSource, annotators_named
from softcrowd.api.showing import shown_of
from softcrowd.callers import option, say
from softcrowd.curation import across
from softcrowd.curation import audit as curation
from softcrowd.curation.candidates.replacement import try_candidates, without_candidates
from softcrowd.curation.panel import panel_worth
from softcrowd.curation.since.changes import find_changes
from softcrowd.errors import AuditWarning, InputError, quoted, warn
from softcrowd.files import PathLike, is_path
from softcrowd.ids import as_text
from softcrowd.notes import Note
from softcrowd.question import Question, for_each, warn_by_question
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold
from softcrowd.readers.inputs import ItemsSource
from softcrowd.readers.names import plain
from softcrowd.readers.resaved import respelt
from softcrowd.readers.sheet import bare
from softcrowd.readers.shown import read_shown
from softcrowd.task import Task

EPSILON = 0.1  # the authors' value for crowd workers, which is their strictest
_LARGEST_EPSILON = 0.5  # beyond this, a candidate that loses most items would pass
_ROLES = {"item": "item", "annotator": "annotator", "truth": "label", "class": "label", "gold": "label"}


class _Saved:
    """What an audit of one question and one of several have in common."""

    def _by_question(self) -> dict[str, curation.Audit]:
        raise NotImplementedError

    def save(self, folder: PathLike) -> None:
        """Write report.html and the tables. It replaces an earlier audit, and no file of anyone else's."""
        from softcrowd.reporting.audit.folder import write_folder

        if stale := write_folder(self._by_question(), Path(folder)):
            say(f"Removed from {folder}, as part of the audit that this one replaces: {quoted(stale)}.")

    @staticmethod
    def load(folder: PathLike) -> "Audit | Audits":
        """Open a folder that ``save``, `softcrowd audit` or a study wrote. Ids and classes are then text."""
        from softcrowd.readers.audits import audit_folder, read_audits

        return _public(read_audits(audit_folder(Path(folder))))

    def _lines(self) -> list[str]:
        from softcrowd.reporting.audit.page import Report

        return Report(self._by_question()).lines()

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return f"<ul>{''.join(f'<li>{html.escape(line)}</li>' for line in self._lines())}</ul>"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Audit(_Saved, curation.Audit):
    """The tables of an audit, which docs/audit.md describes. Printing it gives its findings."""

    def _by_question(self) -> dict[str, curation.Audit]:
        return {"": _retyped(self, _as_text)}


class Audits(_Saved, across.Audits):
    """The ``Audit`` of each of several questions, by its name."""

    def _by_question(self) -> dict[str, curation.Audit]:
        return self.by_name


def _public(audits: Mapping[str, curation.Audit]) -> Audit | Audits:
    made = {name: Audit(**vars(one)) for name, one in audits.items()}
    return made[""] if "" in made else Audits(dict(made))


def audit(
    votes: VotesSource,
    *,
    classes: Iterable[object] | None = None,
    gold: Gold | None = None,
    probs: Source | None = None,
    seed: int = 0,
    content: bool = False,
    items: ItemsSource | None = None,
    model: PathLike | None = None,
    columns: Mapping[str, Any] | None = None,
    device: str = "auto",
    candidates: Iterable[object] | str | None = None,
    epsilon: float | None = None,
    since: PathLike | Audit | Audits | None = None,
    show: PathLike | None = None,
    **options: Any,
) -> Audit | Audits:
    """Say which annotators to distrust and which items to relabel.

    The arguments are those of ``soft_labels``. A ``seconds`` column in ``votes`` gives each annotator's median time.
    With ``content``, which ``items``, ``model`` and ``columns`` imply, a model of the items is one more witness.
    Several questions give a mapping from each to its audit, whose table ``across`` has a row an annotator.

    Parameters
    ----------
    candidates
        Annotators that are models. They are left out of the audit, and its table ``candidates`` says whether each
        can replace the people.
    epsilon
        How far a candidate's share of wins may trail a person's. By default 0.1.
    since
        An earlier audit, or its folder. The result's ``changes`` compares this one with it.
    show
        A file of texts or images by item id, only for the page. ``columns`` then names its columns.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": [1, 1, 2, 2], "annotator": ["a", "b"] * 2, "label": ["x", "x", "y", "y"]})
    >>> audit(votes).annotators["votes"].tolist()
    [2, 2]
    >>> more = pd.DataFrame({"item": [3, 3], "annotator": ["a", "b"], "label": ["x", "x"]})
    >>> audit(pd.concat([votes, more]), since=audit(votes)).changes.items[["item", "change"]].to_numpy().tolist()
    [['3', 'new']]
    >>> rows = [(n, who, "x" if who == "model" else "xy"[n % 2]) for n in range(40) for who in ("a", "b", "c", "model")]
    >>> votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    >>> audit(votes, candidates="model").candidates[["advantage", "passes"]].to_numpy().tolist()
    [[0.5, False]]
    """
    epsilon, earlier = _checked_epsilon(epsilon, candidates), None if since is None else _earlier(since)
    given = None if show is None else read_shown(str(show), (columns or {}) if items is None else {})
    request = Request(votes, {"classes": classes, **options}, gold, probs, seed, content, items, model, columns, device)
    by_model = replace(request, columns=None if given else columns).asks_for_content
    read = request.read(by_model=by_model)
    models = annotators_named(candidates, read, "candidates")
    if candidates is not None and not models:
        raise InputError(f"{option('candidates')} names nobody. Give the models' names as the votes have them.")
    people = for_each(read, lambda _, one: without_candidates(one, models)) if models else read
    before = _matched(*earlier, list(read), options.get("label")) if earlier else {}

    def audited(name: str, question: Question) -> curation.Audit:
        found = curation.audit_question(question, seed)
        found = replace(found, shown=shown_of(request, question, found.items["item"], given))
        panel = replace(read[name], gold=question.gold) if models else question
        found = replace(found, **panel_worth(panel.last_votes(), models, seed))
        if models:
            found = replace(found, replacement=try_candidates(read[name], models, epsilon))
        if earlier and name in before:
            old, new, unknowable = respelt(before[name], found, earlier[0])
            found = replace(found, changes=find_changes(old, new, earlier[0], unknowable))
        return found

    questions = request.completed(people, "joint" if by_model else None)
    found, types = for_each(questions, audited), Given(request, questions)
    warn_by_question({name: one.warnings for name, one in found.items()}, AuditWarning)
    return _public({name: _retyped(one, types.typed) for name, one in found.items()})


def audit_of_task(name: str, task: Task, question: Question) -> Audit:
    """A task's gold often covers every item. Anchored on it, the audit would have nothing left to find."""
    gold = task.items.iloc[task.voted][["item", "gold"]].dropna().astype("str")
    checked = question.with_gold(gold, "the task's gold") if question.probs is not None else None
    found = replace(curation.audit_question(question, checked=checked), shown=task.shown(name))
    warn_by_question({"": found.warnings})
    return Audit(**vars(found))


def _checked_epsilon(epsilon: float | None, candidates: object) -> float:
    if epsilon is None:
        return EPSILON
    if candidates is None:
        raise InputError(f"{option('epsilon')} is for the test of candidates. Name them with {option('candidates')}.")
    if not isinstance(epsilon, Real) or not 0 <= epsilon <= _LARGEST_EPSILON:
        raise InputError(
            f"{option('epsilon')} must be a number from 0 to {_LARGEST_EPSILON}, not {epsilon!r}. "
            "The usual values are 0.1 for crowd workers, 0.15 for trained annotators and 0.2 for experts."
        )
    return float(epsilon)


def _earlier(since: PathLike | Audit | Audits) -> tuple[str, dict[str, curation.Audit]]:
    """A name for it that holds no path, since a page gets shared, and its audits by question."""
    if isinstance(since, Audit | Audits):
        return "the earlier audit", since._by_question()
    if not is_path(since):
        raise InputError(f"since must be an earlier audit or its folder, not {type(since).__name__}.")
    folder = Path(since).resolve()
    return (folder if folder.is_dir() else folder.parent).name, Audit.load(since)._by_question()


def _matched(
    name: str, earlier: Mapping[str, curation.Audit], questions: list[str], picked: str | None
) -> dict[str, curation.Audit]:
    """The earlier audit of each of the ``questions`` that has one. A lone question may have been ``picked`` by name."""
    if len(questions) == len(earlier) == 1 and "" in (*questions, *earlier):
        return {questions[0]: next(iter(earlier.values()))}
    if "" in earlier:
        raise InputError(
            f"{name} is an audit of one question, and these votes have {quoted(questions)}. "
            f"Pick that one with {option('questions')}."
        )
    by_plain = {plain(bare(question)): one for question, one in earlier.items()}
    asked = {question: question or picked or "" for question in questions}
    found = {one: earlier.get(said) or by_plain.get(plain(bare(said))) for one, said in asked.items()}
    if not any(found.values()):
        raise InputError(
            f"{name} is an audit of the questions {quoted(earlier)}, and these votes name none of them. "
            f"Pick one with {option('questions')}, or give {option('since')} an audit of the same work."
        )
    if lacking := [question for question, one in found.items() if one is None]:
        warn(Note("lacks_questions", earlier=name, names=lacking))
    return {question: one for question, one in found.items() if one is not None}


def _retyped(found: curation.Audit, convert: Callable[[str, Iterable[Any]], pd.Index]) -> curation.Audit:
    """With each column of items, annotators or classes converted. Only single choices get other types."""
    if found.scheme.name != "single":
        return found
    changed: dict[str, Any] = {
        "classes": tuple(convert("label", found.classes)),
        "copiers": tuple(tuple(convert("annotator", group)) for group in found.copiers),
    }
    for name, table in vars(found).items():
        if isinstance(table, pd.DataFrame):
            roles = _ROLES | dict.fromkeys(["one", "other"], "annotator" if "items" in table else "label")
            roles |= {column: "label" for column in table if column.startswith("label")}
            changed[name] = table.assign(**{one: convert(roles[one], table[one]) for one in table if one in roles})
    return replace(found, **changed)


def _as_text(role: str, values: Iterable[Any]) -> pd.Index:
    index = pd.Index(values)
    return index if index.dtype == "str" else index.map(as_text, na_action="ignore").astype("str")
