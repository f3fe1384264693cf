"""Run the checks on a reading, and turn its doubts into an error or warnings."""

from softcrowd.errors import InputError, warn
from softcrowd.readers.checks import answers, repeats, schemes
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, SeveralQuestions

CHECKS = (
    answers.check_class_names,
    answers.check_questions,
    answers.check_gold,
    schemes.suggest_scheme,
)


def check(reading: Reading, options: ReadOptions) -> None:
    """Raise the first grave doubt. One about repeats says more than the layout's own, so it goes first."""
    own, reading.doubts = reading.doubts, []
    repeats.check_repeats(reading, options)
    reading.doubts += own
    for one in CHECKS if reading.scheme.picks_one else (schemes.check_tag_lists,):
        one(reading, options)
    for doubt in reading.doubts:
        if doubt.grave and not options.layout:
            message = _worded(reading, doubt.message)
            raise SeveralQuestions(message, doubt.questions) if doubt.questions else InputError(message)


def warn_of_doubts(reading: Reading) -> None:
    for note in reading.notes:
        warn(f"{reading.sheet.name}: {note}")
    for number, doubt in enumerate(reading.doubts):
        is_last = number == len(reading.doubts) - 1
        warn(_worded(reading, doubt.message) if is_last else f"{reading.sheet.name}: {doubt.message}")


def _worded(reading: Reading, message: str) -> str:
    has_votes = "\n" in message
    return f"{reading.sheet.name}: {message}{'' if has_votes else reading.shown()}"
