"""Kills, a full disk and remote jobs all end in the tables of an undisturbed local run."""

import shutil
import subprocess

import pytest
from crash import fill_disk, kill_when
from filelock import FileLock
from miniature import assert_same_tables, write_study
from support import snakemake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("miniature")]


def test_killed_three_times(reference, tmp_path, models):
    config, results = write_study(tmp_path, models), tmp_path / "results"
    for moment in ("labels/*/*.parquet", "checkpoints/**/*.pt"):
        assert kill_when(tmp_path, config, lambda moment=moment: any(results.glob(moment)))
    assert kill_when(tmp_path, config, lambda: any(results.glob("figures/tuned/*.png")))
    assert any("Resuming after epoch" in log.read_text() for log in results.glob("logs/finetune_model/**/*.log"))
    snakemake(tmp_path, config)
    assert_same_tables(reference, tmp_path)
    assert not list(results.rglob("*.partial"))


def test_a_full_disk(reference, tmp_path, models):
    try:
        fill_disk(tmp_path, reference, models)
    except subprocess.CalledProcessError:
        pytest.skip("Mounting a small disk needs root.")


def test_the_generic_profile(reference, tmp_path, models):
    # bash as the submit command runs each job as a cluster's node would: in a Snakemake of its own.
    submit = "echo {resources.gpu} {resources.mem_mb} {resources.runtime} >> requests; bash"
    arguments = (
        "--profile",
        "profiles/generic",
        "--cluster-generic-submit-cmd",
        submit,
        "--seconds-between-status-checks",
        1,
    )
    snakemake(tmp_path, write_study(tmp_path, models), *arguments)
    assert_same_tables(reference, tmp_path)
    assert {line.split()[0] for line in (tmp_path / "requests").read_text().splitlines()} == {"0", "1"}


def test_a_finished_run_whose_file_was_deleted_is_not_trained_again(reference, tmp_path):
    folder = shutil.copytree(reference, tmp_path / "study")
    run = "results/runs/tuned/finetune-tiny/agg/seed-0.parquet"
    snakemake(folder, None, "--force", "--no-hooks", "--configfile", folder / "study.yaml", target=run)
    first = (folder / run).read_bytes()
    (folder / run).unlink()
    snakemake(folder, None, "--configfile", folder / "study.yaml", target=run)
    assert (folder / run).read_bytes() == first


def test_two_runs_cannot_share_a_folder(tmp_path):
    with FileLock(tmp_path / ".snakemake/softcrowd/lock"):
        assert "Another run is using" in snakemake(tmp_path, {}, fails=True)
