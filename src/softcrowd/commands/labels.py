"""`softcrowd labels`: from an export to soft labels that are ready to train on."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from softcrowd.callers import option
from softcrowd.commands.inputs import (
    asks_for_content,
    carried_inputs,
    check_table_files,
    protect_inputs,
    read_all_questions,
    read_with_content,
    say,
)
from softcrowd.errors import InputError, quoted, warn
from softcrowd.labels.registry import check_names, needs_model, uses_content
from softcrowd.labels.results import (
    Result,
    labels_by_question,
    labels_of_crowd,
    one_table,
    span_questions,
    spans_by_question,
)
from softcrowd.readers.questions import Questions, each
from softcrowd.readers.votes import Votes
from softcrowd.reporting.export import CONLL, ending, export, write_text_parts

Results = dict[str, Result]


def run(arguments: Namespace) -> None:
    check_names(arguments.method or "agg", arguments.engine)
    check_table_files(arguments)
    out, held_file = arguments.out, None
    if out and arguments.min_confidence is not None:
        kind = ending(out, conll=True)
        held_file = out.with_name(f"{out.name[: -len(kind)]}.held-back{kind}")
    protect_inputs(arguments, filter(None, [out, held_file, arguments.spans]))
    read, results = _estimate(arguments)
    about = _about(arguments, results)
    results = {name: _with_inputs(result, each(read)[name]) for name, result in results.items()}
    if arguments.min_confidence is not None:
        results, held = _split(results, arguments.min_confidence)
        if held_file:
            export(one_table(held), held_file, about)
        where = f"they are in {held_file}" if held_file else "with --out they get a file of their own"
        count = sum(len(result.table) for result in held.values())
        what = "tokens of sentences" if all(one.scheme.of_tokens for one in held.values()) else "items"
        say(f"Held back {count:,} {what} with a confidence under {arguments.min_confidence:g}; {where}.")
    if arguments.spans:
        spans = one_table(spans_by_question(read, results))
        export(spans, arguments.spans, about)
        say(f"Wrote {len(spans):,} spans to {arguments.spans}.")
    if out:
        export(one_table(results), Path(out), about)
    else:
        write_text_parts([one_table(results)], sys.stdout.buffer)


def _estimate(arguments: Namespace) -> tuple[Votes | Questions, Results]:
    method, probs, how = arguments.method, arguments.probs, {"engine": arguments.engine, "seed": arguments.seed}
    if probs and not (method and needs_model(method)):
        warn(f"Only --method crowdlab and --method joint use --probs, so {method or 'the default'} ignores them.")
    if uses_content(method, asked=asks_for_content(arguments), has_probs=bool(probs)):
        votes, crowd = read_with_content(arguments, method)
        _check_outputs(arguments, votes)
        return votes, {"": labels_of_crowd(crowd, method, **how)}
    read = read_all_questions(arguments)
    _check_outputs(arguments, read)
    return read, labels_by_question(read, arguments.gold, method, probs=probs, declared=bool(arguments.classes), **how)


def _check_outputs(arguments: Namespace, read: Votes | Questions) -> None:
    is_conll = arguments.out and ending(arguments.out, conll=True) == CONLL
    if is_conll or arguments.spans:
        first, *_ = span_questions(read)
        if is_conll and len(each(read)) > 1:
            raise InputError(
                f"CoNLL holds one question's tags, and these votes have {quoted(each(read))}. "
                f"Pick one, as in {option('label', first)}."
            )


def _about(arguments: Namespace, results: Results) -> dict[str, Any]:
    """What a Parquet file records."""
    settings = {name: getattr(arguments, name) for name in ("engine", "seed", "min_confidence", "exclude")}
    if lone := results.get(""):
        return {"settings": {"method": lone.method, **settings}, "classes": lone.classes, "scheme": lone.scheme.name}
    questions = {
        name: {"method": one.method, "classes": one.classes, "scheme": one.scheme.name} for name, one in results.items()
    }
    return {"settings": settings, "questions": questions}


def _with_inputs(result: Result, votes: Votes) -> Result:
    if result.scheme.of_tokens:  # the tokens are the input
        return result
    return replace(result, table=result.table.join(carried_inputs(result.table, votes.items)))


def _split(results: Results, least: float) -> tuple[Results, Results]:
    """The rows that are sure enough, and the others."""
    kept, held = {}, {}
    for name, result in results.items():
        confidence = result.scheme.confidence(result.table)
        if confidence is None:
            problem = f"{result.scheme.name} labels have no confidence, so --min-confidence cannot hold them back"
            if len(results) == 1:
                raise InputError(f"The {problem}. Leave it out, and choose by the column sd.")
            warn(f"Question {name!r}: {problem}.")
            kept[name] = result
        else:
            unsure = confidence < least - 1e-9
            kept[name], held[name] = (replace(result, table=result.table[rows]) for rows in (~unsure, unsure))
    return kept, held or {name: replace(result, table=result.table[:0]) for name, result in results.items()}
