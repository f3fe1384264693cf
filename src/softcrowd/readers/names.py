"""The usual names of columns, best first. They are compared without case, spaces or punctuation."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from softcrowd.readers.cells import FILE


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _words(text: str, *endings: str) -> tuple[str, ...]:
    return tuple(word + ending for word in text.split() for ending in endings or [""])


TEXT = _words("text sentence premise tweet comment commenttext content review document question prompt text1 sentence1")
TEXT_PAIR = _words("textpair hypothesis text2 sentence2")
TOKENS = _words("tokens words")
WORD = _words("word token")
SENTENCE = _words("sentenceid sentence sentid")
POSITION = _words("position tokenid tokenindex tokenidx tokenno wordid wordindex wordidx wordno")
TAGS = _words("tag tags nertag nertags ner bio iob entity")
IMAGE = _words("image img imagepath imagefile path file filename filepath")
FEATURES = _words("features embedding vector")
ONLY_INPUTS = _words("text sentence premise tweet hypothesis")  # a comment or a review may be an annotator's
VAGUE_IDS = _words("id idx index key uid uuid")
ITEM = (
    *_words("item task unit example instance sample object subject patient case doc orig", "", "id", "no", "number"),
    *_words("question image img document text tweet comment sentence review post message record data hit", "id"),
    *VAGUE_IDS,
)
ANNOTATOR = _words(
    "annotator worker rater coder labeler labeller judge reviewer grader observer assessor contributor performer "
    "amtworker turker user participant respondent expert",
    *("", "id", "ids", "name", "email"),
) + _words("username annotatedby labeledby labelledby completedby annotationagent")
# The other words of ANNOTATOR can also be the author of a text, or a person who is rated.
_SURE_ANNOTATOR = _words(
    "annotator worker rater coder labeler labeller judge grader observer assessor amtworker turker"
)
SURE_ANNOTATOR = tuple(name for name in ANNOTATOR if name.startswith(_SURE_ANNOTATOR))
ANNOTATOR_LISTS = _words(
    "annotator worker rater coder labeler labeller judge reviewer grader user participant", "s", "ids", "sid", "names"
)
LABEL = _words(
    "label labels annotation answer response rating vote judgment judgement choice class category tag decision "
    "verdict grade code sentiment output chosenlabel score value prediction"
)
VOTE_LISTS = _words(
    "labels annotations answers responses ratings votes judgments judgements choices scores grades decisions"
)
COUNTS = _words("count counts counter tally tallies distribution dist freq frequency frequencies histogram")
QUESTION = _words("question field aspect dimension criterion criteria attribute property metric feature layer")
GOLD = _words("gold golden truth groundtruth true correct", "", "label", "class", "answer") + _words("gt labelgold")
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


# A name with one of these words says something about an item or its votes, and is not itself a vote.
_VERDICT_WORDS = _words(
    "gold golden truth final adjudicated adjudication consensus majority maj agreed resolved reconciled aggregate "
    "aggregated agg hard soft avg average mean median mode total sum"
)
_DETAIL_WORDS = _words(
    "difficulty confidence conf certainty agreement disagreement entropy std sd variance count counts num number "
    "time times timestamp date duration seconds ms comment comments note notes remark remarks reason rationale why "
    "reasoning rationales justification latency "
    "explanation batch round split fold version length len age gender year lang language country priority weight "
    "flag flagged order position page status id ids idx index url email ip trial attempt session device browser "
    "repeat repetition replicate"
)


# What the last word of a name may say that a column identifies, once words such as "id" are taken off.
_PEOPLE = {
    *ANNOTATOR,
    *_words("evaluator reader listener viewer taster panelist voter student teacher examiner marker scorer"),
    *_words("physician doctor clinician nurse pathologist radiologist volunteer person consumer"),
}
_PERSON_ID = re.compile(r"[\w.+-]+@[\w.-]+|A(?=(.*[A-Z]){3})[A-Z\d]{11,20}")
_JUDGES = _words("human llm gpt chatgpt claude gemini llama mistral qwen")
_THINGS = {
    *TEXT,
    *IMAGE,
    *_words("item task unit example instance sample object patient case doc stimulus clip video audio segment seg"),
    *_words(
        "pair post message article story essay photo picture scan slide utterance sent conv vignette record product"
    ),
}
_ID_WORDS = _words("id ids name code no nr num number key idx index uid hash url")
ROUNDS = _words("round trial attempt session repeat repetition rep pass wave occasion time version day order")


def words(name: str) -> list[str]:
    """The words of a name in any style: ``goldLabel_2`` has gold, label and 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def stem(name: str) -> str:
    """What ``rater_1`` and ``Rater 2`` share."""
    return re.sub(r"\d+", "", plain(name))


def is_numbered(name: str) -> bool:
    return stem(name) != plain(name)


def leaf(name: str) -> str:
    """The last part of a nested field's name."""
    return name.rpartition(".")[2]


def is_verdict(name: str) -> bool:
    """Whether the name is that of a result drawn from the votes, such as ``Final decision``."""
    return has_word(name, _VERDICT_WORDS)


def is_metadata(name: str) -> bool:
    """Whether the name says that the column holds no votes."""
    return "@" not in name and (plain(name) in NOT_ANNOTATORS or has_word(name, _VERDICT_WORDS + _DETAIL_WORDS))


def is_generic(word: str) -> bool:
    """Whether we know the word from the names of columns."""
    return word in (*NOT_ANNOTATORS, *_VERDICT_WORDS, *_DETAIL_WORDS, *LABEL, "standard", "word")


def has_word(name: str, usual: Iterable[str]) -> bool:
    return not set(words(name)).isdisjoint(usual)


def ends_in(name: str, usual: Iterable[str]) -> bool:
    """Whether the name's last word is one of the ``usual``."""
    return not set(words(name)[-1:]).isdisjoint(usual)


def leaning(name: str) -> int:
    """Above 0 for a name of items, such as ``segment_id``, and below for one of people, such as ``reviewer_code``."""
    if re.search(r"\b(grad|rat|judg|scor|cod|evaluat|annotat|labell?|review)ed ?by\b", " ".join(words(name))):
        return -1
    last = next((word for word in reversed(words(name)) if word not in _ID_WORDS), "")
    return 2 if last == "item" else (last in _THINGS) - (last in _PEOPLE)


def is_row_number(name: str) -> bool:
    """Whether a column of this name may number the rows, where it never repeats."""
    return plain(name) in (*VAGUE_IDS, "review", "comment") or ends_in(name, ("no", "number"))


def is_measure(name: str) -> bool:
    """Whether the name is that of something measured about a vote, such as ``rating_time``."""
    return ends_in(name, _words("time duration seconds ms latency confidence length"))


def is_round(name: str) -> bool:
    """Whether the column may count the times that an item was shown. A ``trial_id`` says what was shown."""
    return has_word(name, ROUNDS) and not ends_in(name, ["id"])


def is_answer(name: str) -> bool:
    return bool(matching([name], LABEL)) or (lists_votes(name, LABEL) and not ends_in(name, _ID_WORDS))


def is_remark(name: str) -> bool:
    return has_word(name, _words("reason reasoning rationale justification note notes remark remarks"))


def is_trait(name: str) -> bool:
    return has_word(name, _words("age gender sex education occupation income ethnicity"))


def lists_votes(name: str, others: Iterable[str] = ("label",)) -> bool:
    return ends_in(name, (*VOTE_LISTS, *others))


def says_annotator(name: str) -> bool:
    """Whether the name can only be an annotator's, such as ``Coder B``."""
    return has_word(name, _SURE_ANNOTATOR) or stem(name).removesuffix("id") in _SURE_ANNOTATOR


def are_people(values: Sequence[str]) -> bool:
    """Whether the values are those of annotators: ``Rater 2``, e-mail addresses, or Mechanical Turk's worker ids."""
    return bool(values) and all(
        _PERSON_ID.fullmatch(one) or (is_numbered(one) and stem(one) in ("ann", "annot", *_SURE_ANNOTATOR))
        for one in values
    )


def says_item(name: str) -> bool:
    """Whether the name is that of one numbered item, such as ``Q7`` or ``image_12``, or of a file."""
    return (is_numbered(name) and stem(name.partition(".")[0]) in ("q", *ITEM, *_THINGS)) or bool(FILE.search(name))


def says_question(name: str) -> bool:
    """Whether the title is a question as a survey asks it."""
    return len(name.split()) > 4 or ("?" in name and len(words(name)) > 2)


def matching(columns: Iterable[str], usual: Iterable[str], title: Callable[[str], str] = str) -> list[str]:
    """The columns whose ``title`` is one of the ``usual`` names, best first."""
    rank = {name: place for place, name in reversed(list(enumerate(usual)))}
    return sorted((name for name in columns if plain(title(name)) in rank), key=lambda name: rank[plain(title(name))])


def first(columns: Iterable[str], usual: Iterable[str]) -> str | None:
    return next(iter(matching(columns, usual)), None)


def numbered_families(columns: Iterable[str]) -> list[list[str]]:
    """Columns whose names differ only in a number, the largest family first."""
    families = defaultdict(list)
    for column in columns:
        if is_numbered(column):
            families[stem(column)].append(column)
    return sorted((family for family in families.values() if len(family) > 1), key=len, reverse=True)


def nested_families(columns: Iterable[str]) -> dict[str, list[str]]:
    """The fields of each nested object: ``votes.ann`` and ``votes.bob`` are those of ``votes``."""
    families = defaultdict(list)
    for column in columns:
        prefix, dot, _ = column.partition(".")
        if dot and "@" not in prefix:
            families[prefix].append(column)
    return {prefix: family for prefix, family in families.items() if len(family) > 1}


def objects(columns: Sequence[str], prefix: str = "") -> dict[str, list[str]]:
    """The same for the innermost objects, such as ``meta.votes``. A key may have a dot of its own."""
    inner = nested_families(name.removeprefix(prefix) for name in columns)
    if prefix and 2 * sum(map(len, inner.values())) <= len(columns):
        return {prefix[:-1]: list(columns)}
    found = (objects([prefix + one for one in family], f"{prefix}{name}.") for name, family in inner.items())
    return {name: fields for own in found for name, fields in own.items()}


def fields_of(columns: Iterable[str], label: str | None) -> list[str]:
    """The fields of the object that the option ``label`` names, if it names one."""
    columns = list(columns)
    if not label or label in columns:
        return []
    return [column for column in columns if column.casefold().startswith(f"{label.casefold()}.")]


def of_annotators(columns: Sequence[str]) -> list[str]:
    """Those that are named as single annotators are: rater_a, a1, expert, or an e-mail address."""
    short = ("a", "r", "c", "w", "j", "ann", "annot", *_PEOPLE, *LABEL[:9])
    numbered = {column for family in numbered_families(columns) if stem(family[0]) in short for column in family}
    numbered |= {name for name in columns if is_numbered(name) and leaning(re.sub(r"\d", "", name)) < 0}
    numbered |= {name for name in columns if has_word(name, _JUDGES)}
    return [name for name in columns if name in numbered or "@" in name or says_annotator(name) or leaning(name) < 0]


def of_answers(columns: Sequence[str]) -> list[str]:
    """Those that are named as someone's answer: kb_decision, or label_gpt."""
    return [name for name in columns if len(words(name)) > 1 and has_word(name, LABEL)]


def look_like_annotators(columns: Sequence[str]) -> bool:
    return 2 * len(of_annotators(columns)) > len(columns)
