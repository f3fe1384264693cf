"""`softcrowd labels`: from an export to soft labels that are ready to train on."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

import pandas as pd

from softcrowd.api.labelling import labels_of, spans_of, tables_of
from softcrowd.api.showing import carried_texts
from softcrowd.callers import option, say
from softcrowd.commands import held_back
from softcrowd.commands.inputs import check_table_files, is_input, protect_inputs, request_of
from softcrowd.errors import InputError, quoted, warn
from softcrowd.labels.estimate import Labels
from softcrowd.labels.table import one_table
from softcrowd.question import Question
from softcrowd.reporting.export import CONLL, ending, export, input_titles, write_text_parts

Tables = dict[str, pd.DataFrame]


def run(arguments: Namespace) -> None:
    check_table_files(arguments)
    out, least = arguments.out, arguments.min_confidence
    kind, held_file = (ending(out, conll=True), held_back.held_back_file(out)) if out else ("", None)
    protect_inputs(arguments, filter(None, [out, None if least is None else held_file, arguments.spans]))
    if held_file and least is not None:
        held_back.check_free(held_file)
    found = labels_of(
        request_of(arguments), arguments.method, arguments.engine, spans=kind == CONLL or bool(arguments.spans)
    )
    if kind == CONLL and len(found) > 1:
        first = next(name for name, labels in found.items() if labels.question.scheme.of_tokens)
        raise InputError(
            f"CoNLL holds one question's tags, and these votes have {quoted(found)}. "
            f"Pick one, as in {option('label', first)}."
        )
    about = _about(arguments, found)
    tables = {name: _with_inputs(table, found[name].question) for name, table in tables_of(found).items()}
    if least is not None:
        tables, held = _split(found, tables, least)
        if held_file:
            export(one_table(held), held_file, about)
        where = f"they are in {held_file}" if held_file else "with --out they get a file of their own"
        what = "tokens of sentences" if all(found[name].question.scheme.of_tokens for name in held) else "items"
        say(f"Held back {sum(map(len, held.values())):,} {what} with a confidence under {least:g}; {where}.")
    if arguments.spans:
        spans = one_table(spans_of(found, tables))
        export(spans, arguments.spans, about)
        say(f"Wrote {len(spans):,} spans to {arguments.spans}.")
    if not held_file:
        write_text_parts([one_table(tables)], sys.stdout.buffer)
        return
    is_stale = least is None and not is_input(arguments, held_file) and held_back.is_stale(held_file, out)
    export(one_table(tables), out, about)
    if is_stale:
        held_back.remove(held_file)


def _about(arguments: Namespace, found: Mapping[str, Labels]) -> dict[str, Any]:
    """What a Parquet file records."""
    settings = {name: getattr(arguments, name) for name in ("engine", "seed", "min_confidence", "exclude")}
    settings |= {"target": arguments.target, "candidates": arguments.candidates or []}
    questions = {
        name: {"method": one.method, "classes": one.question.classes, "scheme": one.question.scheme.name}
        for name, one in found.items()
    }
    if lone := questions.get(""):
        return {"settings": {"method": lone.pop("method"), **settings}, **lone}
    return {"settings": settings, "questions": questions}


def _with_inputs(table: pd.DataFrame, question: Question) -> pd.DataFrame:
    if question.scheme.of_tokens or question.items.shape[1] == 1:  # the tokens are the input
        return table
    inputs = carried_texts(question).set_index("item").reindex(table["item"]).fillna("").set_axis(table.index)
    return table.join(inputs.set_axis(input_titles(inputs, table), axis=1))


def _split(found: Mapping[str, Labels], tables: Tables, least: float) -> tuple[Tables, Tables]:
    """The rows that are sure enough, and the others."""
    kept, held = dict(tables), {}
    for name, table in tables.items():
        scheme = found[name].question.scheme
        if (confidence := scheme.confidence(table)) is None:
            problem = f"{scheme.name} labels have no confidence, so --min-confidence cannot hold them back"
            if len(tables) == 1:
                raise InputError(f"The {problem}. Leave it out, and choose by the column sd.")
            warn(f"Question {name!r}: {problem}.")
        else:
            unsure = confidence < least - 1e-9
            kept[name], held[name] = table[~unsure], table[unsure]
    return kept, held or {name: table[:0] for name, table in tables.items()}
