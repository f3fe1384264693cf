"""A forked script behaves as `python script` would."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from softcrowd.study.forks import CAN_FORK, ForkServer

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="Jobs are forked only on Linux.")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server, numbers = ForkServer({"FLAVOUR": "plain"}), iter(range(100))

    def run_code(code):
        (script := tmp_path / f"scripts/a script {next(numbers)}.py").parent.mkdir(exist_ok=True)
        script.write_text(code)
        return server.run(str(script))

    return run_code


def test_each_way_to_end_gives_its_status(run, capfd):
    assert run("print('unflushed', end='')") == 0
    assert run("raise SystemExit(3)") == 3
    assert run("import no_such_module") == run("def broken(") == 1
    assert run("import os, signal; os.kill(os.getpid(), signal.SIGKILL)") == -signal.SIGKILL
    printed = capfd.readouterr()
    assert printed.out == "unflushed"
    assert printed.err.count("No module named 'no_such_module'") == 1


def test_scripts_share_their_imports_and_nothing_else(run, tmp_path, capfd):
    (tmp_path / "fractions.py").write_text("raise SystemExit(9)")  # a user's file in the study's folder
    code = "import fractions, os\nprint(id(fractions), hasattr(fractions, 'mark'), os.environ['FLAVOUR'], __name__)\n"
    assert run(code + "fractions.mark = 1; os.environ['FLAVOUR'] = 'odd'") == run(code) == 0
    first, second = capfd.readouterr().out.splitlines()
    assert first == second
    assert first.endswith("False plain __main__")


def test_exit_handlers_run(run, tmp_path):
    assert run("import atexit, pathlib; atexit.register(pathlib.Path('bye').touch)") == 0
    assert (tmp_path / "bye").exists()


def test_scripts_run_side_by_side(run):
    meet = "import pathlib, time\npathlib.Path({!r}).touch()\nwhile not pathlib.Path({!r}).exists(): time.sleep(0.01)"
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, [meet.format("a", "b"), meet.format("b", "a")], timeout=60)) == [0, 0]


def test_a_killed_server_is_replaced(run, capfd):
    assert run("import os; print(open(f'/proc/{os.getppid()}/stat').read().split()[3])") == 0
    os.kill(server := int(capfd.readouterr().out), signal.SIGKILL)
    while os.waitid(os.P_PID, server, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        time.sleep(0.01)
    assert run("") == 0
