"""The counts that a study's report gives of a task."""

from dataclasses import dataclass

from softcrowd.task import Task, tied_of


@dataclass(frozen=True)
class Tally:
    """``unjudged`` counts the tied training items that validation leaves out."""

    voted: int
    voted_ties: int
    unjudged: int
    test: int
    test_ties: int
    test_groups: int


def tally(task: Task) -> Tally:
    tied = tied_of(task.votes, task.ids(task.voted), task.classes, task.scheme)
    has_gold = task.scheme.is_known(task.gold[task.voted]) & (task.shift != "annotators")
    unjudged = 0 if task.scores_ties or not task.scheme.picks_one else int((tied & ~has_gold).sum())
    return Tally(len(tied), int(tied.sum()), unjudged, len(task.test), int((~task.scored).sum()), task.groups("test"))
