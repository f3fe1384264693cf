"""The usual names of columns, best first. They are compared without case, spaces or punctuation."""

import re
from collections.abc import Iterable


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _words(text: str, *endings: str) -> tuple[str, ...]:
    return tuple(word + ending for word in text.split() for ending in endings or [""])


TEXT = _words("text sentence premise tweet comment commenttext content review document question prompt text1 sentence1")
TEXT_PAIR = _words("textpair hypothesis text2 sentence2")
TOKENS = _words("tokens words")
WORD = _words("word token")
SENTENCE = _words("sentenceid sentence sentid")
IMAGE = _words("image img imagepath imagefile path file filename filepath")
FEATURES = _words("features embedding vector")
ITEM = (
    *_words("item task unit example instance sample object subject patient case doc orig", "", "id", "no", "number"),
    *_words("question image img document text tweet comment sentence review post message record data hit", "id"),
    *_words("id idx index key uid uuid"),
)
ANNOTATOR = _words(
    "annotator worker rater coder labeler labeller judge reviewer grader observer assessor contributor performer "
    "amtworker user participant respondent expert",
    *("", "id", "ids", "name", "email"),
) + _words("username annotatedby labeledby labelledby completedby")
LABEL = _words(
    "label labels annotation answer response rating vote judgment judgement choice class category tag decision "
    "verdict grade code sentiment output chosenlabel score value"
)
GOLD = _words("gold golden truth groundtruth true correct", "", "label", "class", "answer") + _words("gt")
GOLD = tuple(name for name in GOLD if name not in ("true", "correct"))  # these mark a vote as right or wrong
SECONDS = _words("seconds worktimeinseconds leadtime durationseconds duration timespent timetaken")
STATUS = _words("status assignmentstatus")
# In a wide table these are never annotators, even when they hold the same values.
NOT_ANNOTATORS = {
    *TEXT,
    *TEXT_PAIR,
    *IMAGE,
    *GOLD,
    *SECONDS,
    *_words("majority consensus final aggregated predicted model", "", "label", "vote"),
    *_words("prediction agreement confidence batch round split fold group source date time timestamp note notes"),
    *_words("comments url total count votes mean average"),
}


def matching(columns: Iterable[str], usual: Iterable[str]) -> list[str]:
    """The columns that bear one of the ``usual`` names, best first."""
    rank = {name: place for place, name in reversed(list(enumerate(usual)))}
    return sorted((column for column in columns if plain(column) in rank), key=lambda column: rank[plain(column)])


def first(columns: Iterable[str], usual: Iterable[str]) -> str | None:
    return next(iter(matching(columns, usual)), None)
