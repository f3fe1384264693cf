"""`softcrowd audit`: whom to distrust and what to relabel."""

from argparse import Namespace
from pathlib import Path

from softcrowd.commands.inputs import carried_inputs, protect_inputs, read_inputs
from softcrowd.curation.audit import audit_crowd
from softcrowd.errors import InputError
from softcrowd.reporting.audit_findings import findings
from softcrowd.reporting.audit_report import FILES, write_audit


def run(arguments: Namespace) -> None:
    folder: Path = arguments.out
    if folder.is_file():
        raise InputError(f"{folder} is a file. --out takes a folder.")
    protect_inputs(arguments, [folder / name for name in FILES])
    votes, crowd = read_inputs(arguments)
    audit = audit_crowd(crowd, votes.votes, seed=arguments.seed)
    subject = ", ".join(Path(name).name for name in arguments.votes)
    write_audit(audit, folder, subject, carried_inputs(audit.items, votes.items))
    print(*findings(audit), f"The report is {folder / FILES[0]}.", sep="\n")
