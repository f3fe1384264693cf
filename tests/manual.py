"""Run the manual's examples, and compare what they print with what the pages show.

python tests/manual.py [PAGE ...]           checks the pages, with the softcrowd on the path
python tests/manual.py --write [PAGE ...]   puts the real output into them
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A command with its output, or a Python block with the block of output that follows it.
STEP = re.compile(
    r"^\$ (?P<shell>.*)\n(?P<said>(?:(?!\$ |```).*\n)*)|^```python\n(?P<code>[^`]*)```\n\n```text\n(?P<printed>[^`]*)",
    re.MULTILINE,
)
DECIMAL = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")
# These differ by machine: progress, and the penalty of a close choice.
NOISE = re.compile(r"^[\d,]+ (of [\d,]+ )?(items|penalties).*\n", re.MULTILINE)
UNSTABLE = re.compile(r"penalty [\d.e-]+")


def pages():
    """Those with examples."""
    return sorted(page.name for page in ROOT.glob("docs/*.md") if STEP.search(page.read_text()))


def real_page(name, folder, environment=None):
    """Each page starts beside a fresh copy of the examples, as in a new study."""
    shutil.copytree(ROOT / "examples", folder / "examples")

    def replaced(step):
        nonlocal folder
        if step["shell"] and step["shell"].startswith("cd "):
            folder = folder / step["shell"][3:]
            return step[0]
        command, part = (
            (["sh", "-c", step["shell"]], "said") if step["shell"] else (["python", "-c", step["code"]], "printed")
        )
        done = subprocess.run(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode == 0, done.stdout
        return step[0][: step.start(part) - step.start()] + NOISE.sub("", done.stdout).lstrip("\n")

    return STEP.sub(replaced, (ROOT / "docs" / name).read_text())


def check(name, folder, environment=None):
    """The words must be the same, and the figures close: arithmetic differs a little between processors."""
    real, shown = (
        UNSTABLE.sub("", page) for page in (real_page(name, folder, environment), (ROOT / "docs" / name).read_text())
    )
    assert DECIMAL.sub("#", real).split() == DECIMAL.sub("#", shown).split()
    numbers = [list(map(float, DECIMAL.findall(page))) for page in (real, shown)]
    assert numbers[0] == pytest.approx(numbers[1], rel=0.05, abs=0.15)


if __name__ == "__main__":
    for page in [word for word in sys.argv[1:] if word != "--write"] or pages():
        with tempfile.TemporaryDirectory() as scratch:
            if "--write" in sys.argv:
                (ROOT / "docs" / page).write_text(real_page(page, Path(scratch)))
            else:
                check(page, Path(scratch))
                print(f"{page} runs, and prints what it shows.")
