"""`softcrowd run` on a simulated task where one method is truly better: what it prints, and what it recommends."""

import os
import shlex
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from support import BIN, browser_page

import softcrowd

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("answer")]
CLASSES = ["no, never", "yes", "$(maybe)"]
# Neither the console's encoding nor that of files has any but Latin letters.
NARROW = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
CONFIG = {
    "own_tasks": {"planted": {"votes": "votes.csv", "items": "items.csv", "test": {"by": "group", "column": "site"}}},
    "methods": ["ds"],
    "seeds": [0, 1, 2, 3],
    "figures": {"dpi": 40},
}


def run(folder, *arguments, fails=False, encoding="utf-8"):
    done = subprocess.run(
        [BIN / "softcrowd", "run", *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding=encoding,
        env=os.environ | ({} if encoding == "utf-8" else NARROW),
    )
    assert (done.returncode != 0) == fails, done.stdout
    assert "Traceback" not in done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Three of five annotators mostly take the last class for the first, so the majority nearly loses that class."""
    folder, rng = tmp_path_factory.mktemp("planted"), np.random.default_rng(0)
    truth = rng.integers(3, size=1500)
    items = pd.DataFrame(rng.normal(size=(1500, 3)) + 2 * np.eye(3)[truth], columns=list("xyz"))
    items.assign(item=range(1500), gold=np.array(CLASSES)[truth], site=np.arange(1500) % 100).to_csv(
        folder / "items.csv", index=False
    )
    votes = pd.DataFrame({"item": np.repeat(range(1500), 5), "annotator": np.tile(range(5), 1500)})
    is_mistaken = (truth[votes["item"]] == 2) & (votes["annotator"] < 3) & (rng.random(len(votes)) < 0.9)
    votes["label"] = np.array(CLASSES)[np.where(is_mistaken, 0, truth[votes["item"]])]
    votes.to_csv(folder / "votes.csv", index=False)
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    return folder, run(folder)


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "study")


def test_a_quiet_run_ends_with_the_planted_winner(finished):
    folder, printed = finished
    assert len(printed.splitlines()) <= 30
    assert "jobs done, about" in printed
    assert "items.csv" in printed
    assert any(f"planted: train on {name}." in printed for name in ("DS", "Agg"))
    assert "results/report.html" in printed.splitlines()[-1]
    assert "localrule train_heads" in (folder / "results/logs/study.txt").read_text()


def test_the_report_ships_the_model(study):
    with browser_page(study / "results/report.html") as page:
        labels, command = page.locator(".findings code").all_inner_texts()
        assert "20 groups, which are resampled whole" in page.inner_text(".findings")
        assert page.locator("td", has_text="Class shares").count() == 1
    assert len(pd.read_parquet(study / labels)) == 1200
    subprocess.run([BIN / "softcrowd", *shlex.split(command)[1:]], cwd=study, check=True, capture_output=True)
    model = softcrowd.load(study / "models/planted")
    assert model.predict(2 * np.eye(3)).tolist() == CLASSES


def test_an_idle_run_repeats_the_verdict_and_names_a_stale_audit(study):
    log = study / "results/logs/audit_task/planted.log"
    for folder in (log.parent, study / "results/audit/planted"):
        folder.mkdir(parents=True)
    log.write_text("audit_task planted [0123456789abcdef]\nDone in 1.0 s.\n")
    printed = run(study, "--verbose")
    assert "Building DAG" in printed
    assert "planted: train on" in printed
    assert printed.splitlines()[-1].startswith("results/audit is out of date for planted")


def test_a_failed_job_shows_its_cause_and_its_log(study):
    (study / "mine.py").write_text("def mine(votes):\n    return 1 / 0\n")
    printed = run(study, "labels", "--config", "own_methods={mine: mine.py}", fails=True)
    assert "ZeroDivisionError" in printed
    assert "results/logs/estimate_labels/planted/mine.log" in printed
    assert "train on" not in printed
    assert len(printed.splitlines()) < 12


def test_too_little_memory_is_no_traceback(study):
    (study / "mine.py").write_text("def mine(votes):\n    return bytearray(2**60)\n")
    assert "Error: Out of memory. Run again with fewer --cores" in run(
        study, "labels", "--config", "own_methods={mine: mine.py}", fails=True
    )


@pytest.mark.parametrize("flags", [[], ["--verbose"]], ids=["quiet", "verbose"])
def test_names_that_the_console_cannot_show(study, flags):
    for name in ("votes.csv", "items.csv"):
        (study / name).write_text((study / name).read_text().replace("yes", "是"), "utf-8")
    (study / "mine.py").write_text("def mine(votes):\n    raise ValueError(max(votes['label']))\n")
    target = "results/labels/planted/mine.parquet"
    printed = run(study, *flags, target, "--config", "own_methods={mine: mine.py}", fails=True, encoding="cp1252")
    assert "ValueError: \\u662f" in printed
    status = subprocess.run([BIN / "softcrowd", "status", study], env=os.environ | NARROW, capture_output=True)
    assert (status.returncode, b"ValueError: \\u662f" in status.stdout) == (0, True)


# As on Windows, where one program cannot take another's place.
WITHOUT_EXEC = """import sys
from softcrowd import cli
from softcrowd.commands import workflow
workflow._CAN_EXEC = False
sys.exit(cli.main())"""


@pytest.mark.parametrize("program", [[BIN / "softcrowd"], [sys.executable, "-c", WITHOUT_EXEC]], ids=["exec", "child"])
def test_ctrl_c_is_calm(study, program):
    command = [*program, "run", "--config", "seeds=[7,8]"]
    with subprocess.Popen(command, cwd=study, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        next(line for line in process.stderr if "jobs done" in line)
        os.killpg(process.pid, signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode != 0
    assert rest.splitlines()[-1].startswith("Stopped.")
    assert "Traceback" not in rest
