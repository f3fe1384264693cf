"""`softcrowd audit`: whom to distrust and what to relabel."""

import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from softcrowd.callers import option
from softcrowd.commands.inputs import content_options, protect_inputs, read_all_questions, read_export, say
from softcrowd.commands.shown import Showing, asks_for_model
from softcrowd.curation.audit import Audit
from softcrowd.curation.follow_up import FollowUp
from softcrowd.curation.questions import Audits, audit_choices, audit_votes
from softcrowd.errors import InputError, SoftcrowdWarning, quoted, warn
from softcrowd.readers.questions import Questions, each, held_warnings
from softcrowd.readers.votes import Votes
from softcrowd.reporting import audit_candidates, audit_changes
from softcrowd.reporting.audit_follow_up import additions_of, stale_files
from softcrowd.reporting.audit_questions import OVERVIEW_FILES, overview, write_audits
from softcrowd.reporting.audit_report import FILES, all_findings, write_audit


def run(arguments: Namespace) -> None:
    folder: Path = arguments.out
    outputs = _checked_outputs(arguments)
    follow_up = FollowUp(arguments.candidates, arguments.epsilon, arguments.since, arguments.label)
    showing = Showing(arguments, outputs)
    read = read_export(arguments) if asks_for_model(arguments) else read_all_questions(arguments)
    people, audit = _audited(arguments, follow_up.people(read, declared=bool(arguments.classes)))
    audit, questions = follow_up.added_to(audit, read, people, arguments.probs, arguments.seed), each(people)
    audits = audit if isinstance(audit, Audits) else {"": audit}
    additions = {name: additions_of(one) for name, one in audits.items()}
    inputs = {name: showing.inputs(one, questions[name]) for name, one in audits.items()}
    said = {
        name: [*all_findings(one), *(text for added in additions[name] for text in added.said)]
        for name, one in audits.items()
    }
    subject = ", ".join(Path(name).name for name in arguments.votes)
    images = showing.images(questions.values())
    written = {file for own in additions.values() for added in own for file in added.files}
    if isinstance(audit, Audits):
        write_audits(audit, folder, subject, inputs, additions=additions, images=images)
        _remove_stale(folder, {*written, *OVERVIEW_FILES})
        for name in audit:
            print(f"Question {name!r}:", *said[name], sep="\n  ")
        print(*overview(audit), sep="\n")
    else:
        write_audit(audit, folder, subject, inputs[""], additions=additions[""], images=images)
        _remove_stale(folder, written)
        print(*said[""], sep="\n")
    print(f"The report is {folder / FILES[0]}.")


def _checked_outputs(arguments: Namespace) -> list[Path]:
    folder, since = arguments.out, arguments.since
    if folder.is_file():
        raise InputError(f"{folder} is a file. {option('out')} takes a folder.")
    if since and since.exists() and folder.exists() and folder.samefile(since if since.is_dir() else since.parent):
        raise InputError(
            f"{option('since')} and {option('out')} both name {folder}, so the earlier audit would be overwritten. "
            f"Give {option('out')} a new folder."
        )
    names = [*FILES, *OVERVIEW_FILES]
    names += audit_candidates.FILES if arguments.candidates else ()
    names += audit_changes.FILES if since else ()
    outputs = [folder / name for name in names]
    protect_inputs(arguments, outputs)
    return outputs


def _remove_stale(folder: Path, written: set[str]) -> None:
    if stale := stale_files(folder, written):
        for file in stale:
            file.unlink()
        say(f"Removed from {folder}, as part of the audit that this one replaces: {quoted(one.name for one in stale)}.")


def _audited(arguments: Namespace, read: Votes | Questions) -> tuple[Votes | Questions, Audit | Audits]:
    """A warning that the findings repeat is not given."""
    if isinstance(read, Votes) and asks_for_model(arguments):
        return _audited_with_content(arguments, read)
    with held_warnings() as said:
        found = audit_votes(
            read, arguments.gold, arguments.probs, seed=arguments.seed, declared=bool(arguments.classes)
        )
    notes = tuple(note for one in (found.values() if isinstance(found, Audits) else [found]) for note in one.notes)
    for message in dict.fromkeys(said):
        if not message.endswith(notes):
            warn(message)
    return read, found


def _audited_with_content(arguments: Namespace, votes: Votes) -> tuple[Votes, Audit]:
    from softcrowd.training.content import gather_with_content

    given = arguments.gold, arguments.probs, {"classes": arguments.classes or None}
    found = gather_with_content(votes, *given, content_options(arguments), "joint", arguments.seed, say=say)
    votes = replace(votes, items=found.items)
    with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
        return votes, audit_choices(votes, found.crowd, arguments.seed)
