"""The wheel, installed outside the checkout, and the stored format."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from support import ROOT, snakemake

from softcrowd import InputError, tables


def test_init_and_run_from_the_wheel(tmp_path):
    def run(*command, **options):
        done = subprocess.run(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        assert done.returncode == 0, done.stdout[-4000:]
        return done.stdout

    site, study = tmp_path / "site", tmp_path / "study"
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    install = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--upgrade", "--target", site)
    run(*install, *tmp_path.glob("*.whl"))
    # The dependencies come from this environment. PYTHONPATH puts the wheel before the checkout.
    outside = {"env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import softcrowd; print(softcrowd)", cwd=tmp_path, **outside)
    run(site / "bin/softcrowd", "init", study, **outside)
    command = (site / "bin/softcrowd", "run", "--config", "seeds=[0,1]", "methods=[standard,ds,mace]")
    run(*command, cwd=study, **outside)
    assert len(list(study.glob("results/figures/digits_*/*.png"))) == 9
    assert (study / "results/report.html").exists()

    run(*install, *tmp_path.glob("*.whl"))
    assert "Nothing to be done" in run(*command, cwd=study, **outside)
    for example in ("reviews", "sensors"):
        assert "train_heads" in run(site / "bin/softcrowd", "run", "-n", cwd=study / "examples" / example, **outside)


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
