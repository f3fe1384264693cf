"""`softcrowd audit`: whom to distrust and what to relabel."""

import warnings
from argparse import Namespace

from softcrowd.api.audits import audit
from softcrowd.callers import option
from softcrowd.commands.inputs import keywords, protect_inputs
from softcrowd.errors import AuditWarning, InputError
from softcrowd.reporting.audit.folder import FILES, PAGE, check_free


def run(arguments: Namespace) -> None:
    folder, since = arguments.out, arguments.since
    if since and since.exists() and folder.exists() and folder.samefile(since if since.is_dir() else since.parent):
        raise InputError(
            f"{option('since')} and {option('out')} both name {folder}, so the earlier audit would be overwritten. "
            f"Give {option('out')} a new folder."
        )
    protect_inputs(arguments, [folder / name for name in FILES])
    check_free(folder)  # a fault here should cost no audit
    warnings.simplefilter("ignore", AuditWarning)
    found = audit(arguments.votes, **keywords(arguments, "epsilon", "since", "show"))
    found.save(folder)
    print(f"{found}\nThe report is {folder / PAGE}.")
