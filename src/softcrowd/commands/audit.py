"""`softcrowd audit`: whom to distrust and what to relabel."""

import warnings
from argparse import Namespace
from pathlib import Path

from softcrowd.callers import option
from softcrowd.commands.inputs import protect_inputs, read_all_questions, read_with_content
from softcrowd.commands.shown import Showing, asks_for_model
from softcrowd.curation.audit import Audit
from softcrowd.curation.questions import Audits, audit_choices, audit_votes
from softcrowd.errors import InputError, SoftcrowdWarning, warn
from softcrowd.readers.questions import each, held_warnings
from softcrowd.readers.votes import Votes
from softcrowd.reporting.audit_questions import OVERVIEW_FILES, overview, write_audits
from softcrowd.reporting.audit_report import FILES, all_findings, write_audit


def run(arguments: Namespace) -> None:
    folder: Path = arguments.out
    if folder.is_file():
        raise InputError(f"{folder} is a file. {option('out')} takes a folder.")
    outputs = [folder / name for name in (*FILES, *OVERVIEW_FILES)]
    protect_inputs(arguments, outputs)
    showing = Showing(arguments, outputs)
    questions, audit = _audited(arguments)
    subject = ", ".join(Path(name).name for name in arguments.votes)
    images = showing.images(questions.values())
    if isinstance(audit, Audits):
        inputs = {name: showing.inputs(audit[name], questions[name]) for name in audit}
        write_audits(audit, folder, subject, inputs, images=images)
        for name, one in audit.items():
            print(f"Question {name!r}:", *all_findings(one), sep="\n  ")
        print(*overview(audit), sep="\n")
    else:
        write_audit(audit, folder, subject, showing.inputs(audit, questions[""]), images=images)
        print(*all_findings(audit), sep="\n")
    print(f"The report is {folder / FILES[0]}.")


def _audited(arguments: Namespace) -> tuple[dict[str, Votes], Audit | Audits]:
    """A warning that the findings repeat is not given."""
    if asks_for_model(arguments):
        votes, crowd = read_with_content(arguments, "joint")
        with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
            return {"": votes}, audit_choices(votes, crowd, arguments.seed)
    read = read_all_questions(arguments)
    with held_warnings() as said:
        found = audit_votes(
            read, arguments.gold, arguments.probs, seed=arguments.seed, declared=bool(arguments.classes)
        )
    notes = tuple(note for one in (found.values() if isinstance(found, Audits) else [found]) for note in one.notes)
    for message in dict.fromkeys(said):
        if not message.endswith(notes):
            warn(message)
    return each(read), found
