"""How far a run has got and how long it will take, from the jobs that have run so far."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

_LEAST_FRACTION = 0.02  # of a job, before its pace says anything


@dataclass
class _Job:
    rule: str
    started: float
    ended: float | None = None
    fraction: float = 0.0


class Pace:
    """``counts`` has the number of jobs of each rule. A job is known by its log. Times are seconds on one clock."""

    def __init__(self, counts: dict[str, int]) -> None:
        self._counts, self._jobs = counts, dict[str, _Job]()
        self.done, self.total = 0, sum(counts.values())

    def start(self, job: str, rule: str, now: float) -> None:
        self._jobs[job] = _Job(rule, now)

    def advance(self, job: str, fraction: float) -> None:
        if job in self._jobs and self._jobs[job].ended is None:
            self._jobs[job].fraction = fraction

    def finish(self, job: str, now: float) -> None:
        self.done += 1
        if job in self._jobs:
            self._jobs[job].ended, self._jobs[job].fraction = now, 1.0

    def seconds_left(self, now: float) -> float | None:
        """A rule that has not run yet is taken for a typical one."""
        jobs, busy, worked = list(self._jobs.values()), defaultdict[str, float](float), defaultdict[str, float](float)
        for job in jobs:
            busy[job.rule] += (now if job.ended is None else job.ended) - job.started
            worked[job.rule] += job.fraction
        a_job = {rule: busy[rule] / amount for rule, amount in worked.items() if amount >= _LEAST_FRACTION}
        if not a_job:
            return None
        typical = statistics.median(a_job.values())
        work = sum(max(count - worked[rule], 0) * a_job.get(rule, typical) for rule, count in self._counts.items())
        side_by_side = sum(busy.values()) / max(now - jobs[0].started, 1e-9)
        return work / max(side_by_side, 1)
