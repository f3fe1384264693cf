"""The wheel, installed outside the checkout, and the stored format."""

import os
import subprocess
import sys

import manual
import pandas as pd
import pytest
from support import BIN, ROOT, snakemake

from softcrowd import InputError, tables


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


def install(package, site):
    """The dependencies come from this environment. Returns one in which the package comes before the checkout."""
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--upgrade", "--target", site)
    run(sys.executable, "-m", "pip", "install", *options, package)
    path = os.pathsep.join(map(str, (site / "bin", BIN, os.environ["PATH"])))
    environment = os.environ | {"PYTHONPATH": str(site), "PATH": path}
    assert str(site) in run("python", "-c", "import softcrowd; print(softcrowd)", cwd=site.parent, env=environment)
    return environment


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.slow
@pytest.mark.parametrize("page", manual.pages())
def test_the_manuals_examples_from_the_wheel(wheel, tmp_path, page):
    manual.check(page, tmp_path, install(wheel, tmp_path / "site"))


@pytest.mark.slow
def test_init_and_run_from_the_wheel(wheel, tmp_path):
    site, study = tmp_path / "site", tmp_path / "study"
    outside = {"env": install(wheel, site)}
    run(site / "bin/softcrowd", "init", study, **outside)
    command = (site / "bin/softcrowd", "run", "--config", "seeds=[0,1]", "methods=[standard,ds,mace]")
    run(*command, cwd=study, **outside)
    assert len(list(study.glob("results/figures/digits_*/*.png"))) == 13
    assert (study / "results/report.html").exists()

    install(wheel, site)
    assert "Nothing to be done" in run(*command, cwd=study, **outside)
    for example in ("reviews", "sensors"):
        assert "train_heads" in run(site / "bin/softcrowd", "run", "-n", cwd=study / "examples" / example, **outside)


@pytest.mark.slow
def test_snakemake_lint(tmp_path):
    assert "Congratulations" in snakemake(tmp_path, None, "--lint")


def test_files_of_a_later_format_are_refused_with_the_fix(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(tables, "FORMAT_VERSION", 99)
        tables.write_table(tmp_path / "a.parquet", pd.DataFrame({"a": [1]}), {})
    with pytest.raises(InputError, match="Upgrade softcrowd"):
        tables.read_table(tmp_path / "a.parquet")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def parts():
        yield table
        raise OSError("No space left on device")

    tables.write_table(path := tmp_path / "a.parquet", pd.DataFrame({"a": [1]}), {})
    table = tables.read_arrow(path)
    with pytest.raises(OSError, match="No space"):
        tables.write_parts(path, parts(), table.schema, {"new": True})
    assert (list(tmp_path.iterdir()), tables.read_about(path)) == ([path], {"format_version": 1})
