"""`softcrowd audit`: whom to distrust and what to relabel."""

import warnings
from argparse import Namespace
from pathlib import Path

from softcrowd.callers import option
from softcrowd.commands.inputs import asks_for_content, carried_inputs, protect_inputs, read_inputs, read_with_content
from softcrowd.curation.audit import audit_crowd
from softcrowd.errors import InputError, SoftcrowdWarning
from softcrowd.reporting.audit_findings import findings
from softcrowd.reporting.audit_report import FILES, write_audit


def run(arguments: Namespace) -> None:
    folder: Path = arguments.out
    if folder.is_file():
        raise InputError(f"{folder} is a file. {option('out')} takes a folder.")
    protect_inputs(arguments, [folder / name for name in FILES])
    votes, crowd = read_with_content(arguments, "joint") if asks_for_content(arguments) else read_inputs(arguments)
    with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):  # the findings repeat them
        audit = audit_crowd(crowd, votes.with_repeats, seed=arguments.seed)
    subject = ", ".join(Path(name).name for name in arguments.votes)
    write_audit(audit, folder, subject, carried_inputs(audit.items, votes.items))
    print(*findings(audit), f"The report is {folder / FILES[0]}.", sep="\n")
