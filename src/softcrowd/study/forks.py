"""Runs scripts in forks of one process that has already imported their libraries.

Most jobs of a study work for less time than Python takes to import pandas. Each still gets a process of its own.
multiprocessing's fork server does not fit, as it would run the caller's main script again in every child.
"""

import ast
import atexit
import gc
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path

# Elsewhere, system libraries do not survive a fork.
CAN_FORK = sys.platform == "linux"
# A pool of threads does not survive one either, so the forks' libraries must start none.
_THREAD_VARIABLES = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
_LONGEST_MESSAGE = 8192  # a path, or an exit status


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ForkServer:
    """The first script starts the server, which ends with this process. Any thread may call ``run``."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        """The scripts get one thread, and these environment ``variables`` besides this process's."""
        self._variables = {**variables, **{f"{name}_NUM_THREADS": "1" for name in _THREAD_VARIABLES}}
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, script: str) -> int:
        """As `python script`. Returns the exit status, which is minus the signal's number if one ended it."""
        answer, answering = socket.socketpair()
        with answer:
            with answering, self._lock:
                if self._process is None or self._process.poll() is not None:
                    self._start()
                socket.send_fds(self._requests, [os.fsencode(script)], [answering.fileno()])
            return int(answer.recv(_LONGEST_MESSAGE) or 1)

    def _start(self) -> None:
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            # -P keeps the study's folder off the path, where a user's file could hide a library.
            command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=os.environ | self._variables)
        atexit.register(self._stop)

    def _stop(self) -> None:
        """Wait for the server, so that tools such as `time` count its work."""
        self._requests.close()
        if self._process:
            self._process.wait()


def _serve(requests: socket.socket) -> str:
    """Returns only in a fork, with the script that it is to run."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the server without a traceback
    with requests:
        while True:
            name, descriptors, _, _ = socket.recv_fds(requests, _LONGEST_MESSAGE, 1)
            if not name:
                _clear_finished(0)
                os._exit(0)
            with socket.socket(fileno=descriptors[0]) as answer:
                _import_libraries(script := os.fsdecode(name))
                _clear_finished(os.WNOHANG)
                if os.fork() == 0:
                    requests.close()
                    _fork_and_answer(answer)
                    return script


def _import_libraries(script: str) -> None:
    """Those at the top of the script. If one fails, the script will say so itself."""
    with suppress(Exception):
        for statement in ast.parse(Path(script).read_bytes()).body:
            if isinstance(statement, ast.Import):
                for alias in statement.names:
                    import_module(alias.name)
            elif isinstance(statement, ast.ImportFrom) and statement.module:
                import_module(statement.module)
    gc.freeze()  # or each fork's collector would touch, and so copy, all that was imported


def _clear_finished(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _fork_and_answer(answer: socket.socket) -> None:
    """The child returns. This process only waits for it, since one that is killed could not report that itself."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(OSError):
        answer.sendall(str(status).encode())
    os._exit(0)


def _end_at_once() -> None:
    """Taking the libraries apart would last longer than many a job, so a script that succeeds skips that."""
    if _succeeded:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    _succeeded = False
    atexit.register(_end_at_once)  # registered first, so it runs after the libraries' own handlers
    sys.argv = [_serve(socket.socket(fileno=int(sys.argv[1])))]
    runpy.run_path(sys.argv[0], run_name="__main__")
    _succeeded = True
