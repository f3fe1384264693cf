"""What a run shows. A quiet one shows a progress bar and the jobs' notices, and sends all else to a log.

tqdm draws the bar. The rest catches what the jobs' processes write, of which libraries such as rich see nothing: they
replace only this process's sys.stderr. A study of 34 jobs writes 544 lines, and under 30 are shown.
"""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from softcrowd.progress import duration
from softcrowd.study.ending import answer, failure, shown
from softcrowd.study.messages import unmarked, write_any_name
from softcrowd.study.migration import Migration
from softcrowd.study.pace import Pace
from softcrowd.study.records import begin, lock

LOG = Path("results/logs/study.txt")
_SECONDS_A_LOOK = 0.3
_LINES, _MOST_SECONDS_A_LINE = 10, 600  # of progress, where there is no terminal for a bar
_MOST_NOTICES = 30


class Console:
    """Hears how the run goes, and ends it with the answer."""

    def __init__(self, migration: Migration) -> None:
        self._migration, self._plan, self._folder = migration, migration.plan, Path.cwd()
        self._has_started = False
        self._pace = Pace({})
        self._logs: dict[int, str] = {}
        self._failed: list[str] = []
        self.succeeded = self.interrupted = False

    def start(self) -> None:
        self._has_started = True
        lock()
        for notice in [*self._migration.apply(), *begin(self._plan)]:
            self.say(notice)

    def planned(self, counts: dict[str, int]) -> None:
        self._pace = Pace(counts)

    def job_started(self, number: int, rule: str, logs: Sequence[str]) -> None:
        self._logs[number] = logs[0] if logs else str(number)
        self._pace.start(self._logs[number], rule, time.monotonic())

    def job_finished(self, number: int) -> None:
        self._pace.finish(self._logs.get(number, ""), time.monotonic())

    def job_failed(self, logs: Sequence[str]) -> None:
        self._failed += logs

    def say(self, text: str) -> None:
        with suppress(OSError):  # the reader has gone, or the disk is full
            print(text, file=sys.stderr, flush=True)

    def release(self) -> None:
        """Give the terminal back."""

    def close(self) -> None:
        self.release()
        os.chdir(self._folder)
        if not self._has_started:
            for notice in self._migration.notices:
                self.say(notice)
        if self.succeeded:
            with suppress(OSError):
                write_any_name(sys.stdout)
                print(*answer(self._plan), sep="\n", flush=True)


class QuietConsole(Console):
    """Takes over standard error, which the jobs inherit. If no job starts, as in a dry run, all is shown after all."""

    def __init__(self, migration: Migration) -> None:
        super().__init__(migration)
        sys.stderr.flush()
        self._terminal = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
        self._held = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        os.dup2(self._held.fileno(), 2)
        self._watcher: threading.Thread | None = None
        self._is_over = threading.Event()
        self._bar: Any = None
        self._notices, self._told, self._told_at = 0, 0, time.monotonic()

    def start(self) -> None:
        super().start()
        LOG.parent.mkdir(parents=True, exist_ok=True)
        LOG.write_text(self._held_text(), encoding="utf-8")
        with LOG.open("a") as log:
            os.dup2(log.fileno(), 2)
        self.say(f"The full log is {shown(LOG)}.")
        self._watcher = threading.Thread(target=self._watch, args=[LOG.open("rb")], daemon=True)
        self._watcher.start()

    def say(self, text: str) -> None:
        with suppress(OSError):
            if self._bar is not None:
                self._bar.clear()
            print(text, file=self._terminal)

    def release(self) -> None:
        if self._is_over.is_set():
            return
        self._is_over.set()
        with suppress(OSError):
            sys.stderr.flush()
        if self._watcher:
            self._watcher.join()
        if self._bar is not None:
            self._bar.close()
            self._bar = None
        os.dup2(self._terminal.fileno(), 2)

    def close(self) -> None:
        self.release()
        os.chdir(self._folder)
        if self.interrupted:
            self.say("Stopped. Finished jobs are kept: run the same command to go on.")
        elif self._watcher is None:
            self.say("Nothing to be done." if self.succeeded else self._held_text().rstrip())
        elif not self.succeeded:
            self.say("\n".join(failure(list(map(Path, self._failed)), LOG)))
        super().close()

    def _held_text(self) -> str:
        sys.stderr.flush()
        self._held.seek(0)
        return self._held.read()

    def _watch(self, log: IO[bytes]) -> None:
        rest, is_last = b"", False
        with log:
            while not is_last:
                is_last = self._is_over.wait(_SECONDS_A_LOOK)
                *lines, rest = (rest + log.read()).split(b"\n")
                for message in filter(None, (unmarked(line.decode(errors="replace")) for line in lines)):
                    self._hear(message)
                if self._pace.total and not is_last:
                    self._show_progress()

    def _hear(self, message: dict[str, Any]) -> None:
        if "fraction" in message:
            self._pace.advance(message["log"], message["fraction"])
            return
        self._notices += 1
        if self._notices <= _MOST_NOTICES:
            self.say(message["notice"])
        elif self._notices == _MOST_NOTICES + 1:
            self.say("Further notices are only in the log.")

    def _show_progress(self) -> None:
        now, done, total = time.monotonic(), self._pace.done, self._pace.total
        seconds = self._pace.seconds_left(now)
        words = f"{done:,} of {total:,} jobs done" + ("" if seconds is None else f", about {duration(seconds)} left")
        if self._terminal.isatty():
            if self._bar is None:
                from tqdm import tqdm

                look = "{percentage:3.0f}%|{bar}| {desc}"
                self._bar = tqdm(total=total, file=self._terminal, bar_format=look, leave=False, dynamic_ncols=True)
            self._bar.n = done
            self._bar.set_description_str(words)
        elif done < total and (done * _LINES // total > self._told or now - self._told_at > _MOST_SECONDS_A_LINE):
            self._told, self._told_at = done * _LINES // total, now
            self.say(words)
