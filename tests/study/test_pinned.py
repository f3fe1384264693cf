"""What an earlier release stored goes on, and costs no fine-tuning. See pinned/README.md."""

import hashlib
import json
import shutil
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import internals
import pandas as pd
import pytest
import yaml
from miniature import described, plan, unpack
from support import ROOT, planned, snakemake

import softcrowd
from softcrowd.cli import main
from softcrowd.tables import read_about, read_table, write_table

PINNED = ROOT / "tests" / "pinned"
STUDIES = {"default": "config.yaml", "laptop": "studies/paper_frozen.yaml", "paper": "studies/paper.yaml"}
LATER_KEYS = json.loads((PINNED / "keys-a2343c2.json").read_text())
# Images are resized by the model's own filter, which changes their frozen features.
CORRECTED = {"features/cifar10h"}
RECIPE = {"epochs": 10, "batch_size": 128, "learning_rate": 0.05, "weight_decay": 0.03}  # as `softcrowd init` wrote it
TUNED = Path("results/runs/tuned/finetune-tiny")
COSTLY = ("prepare_task", "estimate_labels", "preprocess_items", "finetune_model", "encode_items", "predict_held_out")


def digest(params):
    return hashlib.sha256(json.dumps(params, sort_keys=True).encode()).hexdigest()[:16]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def revised_keys(config, release):
    """Today's steps, as the migration says that release keyed them. Any change to today's keys shows here too."""
    groups, study = defaultdict(dict), plan(config | {"with_default": False})
    former = internals.migration.FormerKeys(study, [])
    for step in study.every_step():
        _, stage, task = [*step.output.split("/"), ""][:3]
        by_revision = stage in ("raw", "data", "labels", "features", "inputs", "runs") and "code" not in step.settings
        if by_revision and not step.output.endswith("votes.parquet"):
            groups[stage if stage == "raw" else f"{stage}/{task}"][step.output] = former.params(step, release)
    return {name: f"{len(params)} {digest(params)}" for name, params in groups.items()}


@pytest.mark.parametrize("study", STUDIES)
def test_the_keys_of_the_shipped_studies(study):
    pinned = json.loads((PINNED / "keys.json").read_text())[study]
    found = revised_keys(yaml.safe_load((ROOT / STUDIES[study]).read_text()), 1)
    assert found.keys() == pinned.keys()
    assert {name for name in pinned if found[name] != pinned[name]} == CORRECTED & pinned.keys()


@pytest.mark.parametrize("study", LATER_KEYS)
def test_the_keys_of_the_shipped_studies_since_the_second_release(study):
    assert revised_keys(yaml.safe_load((ROOT / study).read_text()), 2) == LATER_KEYS[study]


@pytest.fixture
def old_study(tmp_path):
    unpack("study", tmp_path)
    return tmp_path, yaml.safe_load((tmp_path / "study.yaml").read_text())


@pytest.mark.slow
def test_a_stored_study_goes_on_without_fine_tuning_and_still_notices_changes(old_study):
    folder, config = old_study
    config |= {"frozen": RECIPE}
    runs = {path: path.read_bytes() for path in folder.glob("results/runs/tuned/**/*.parquet")}
    before = pd.read_parquet(folder / "results/tables/runs.parquet")
    assert not [job for job in planned(folder, config) if job.startswith(COSTLY)]
    assert "`frozen` was removed from" in snakemake(folder, config)
    assert config.pop("frozen") and yaml.safe_load((folder / "study.yaml").read_text()) == config
    assert len(runs) == 5
    assert all(path.read_bytes() == content for path, content in runs.items())
    after, scaled = pd.read_parquet(folder / "results/tables/runs.parquet"), ["cll", "validation_cll"]
    names, tuned = ["task", "trainer", "model", "method", "n_methods", "seed", "status"], "trainer == 'finetune'"
    pd.testing.assert_frame_equal(after[names], before[names])
    pd.testing.assert_frame_equal(*(table.query(tuned).drop(columns=scaled) for table in (after, before)), atol=1e-3)
    assert after["cll"].between(0.01, 0.15).all()  # it was 0, as a half without mistakes made the models certain
    assert not read_about(folder / "results/data/tuned/items.parquet")["scores_ties"]

    for name in ("tuned/finetune-tiny", "heads/frozen-tiny"):
        model = softcrowd.load(folder / "results/models" / name / "agg/seed-0")
        assert described(model)["calibrated_on"] == "gold"

    shutil.rmtree(folder / "results/features/tuned")
    shutil.rmtree(folder / ".snakemake")
    assert planned(folder, config) == set()
    with (folder / "heads-votes.csv").open("a") as file:
        file.write("0,new,cat\n")
    (folder / "smoothing.py").write_text("EXTRA_VOTES = 2\n")
    costly = {job for job in planned(folder, config) if job.startswith(("finetune_model", "encode_items"))}
    assert costly == {"finetune_model/tuned/finetune-tiny/mine/seed-0"}


@pytest.mark.slow
def test_a_task_that_was_once_misread_is_redone(old_study):
    path = old_study[0] / "results/data/tuned/votes.parquet"
    write_table(path, read_table(path)[1:], read_about(path))
    assert {job for job in planned(*old_study) if job.startswith("prepare_task")} == {"prepare_task/tuned"}


def opened(config, *files):
    return internals.migration.open_study(config, internals.Origin(files), [])


def made(config):
    """The methods whose fine-tuned runs a run would keep."""
    study = opened(config).plan
    return {step.settings["method"] for step in study.trained("tuned", 0) if study.is_made(step)}


def contents():
    return {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}


def restamp(path, **about):
    write_table(path, read_table(path), read_about(path) | about)


@pytest.fixture(params=["study", "study-a2343c2"])
def either(request, tmp_path):
    """The config of a study of each release, and the methods of its runs that no revision has outdated since."""
    config = yaml.safe_load((unpack(request.param, tmp_path) / "study.yaml").read_text())
    return config, {"majority", "ds", "agg", "crowdlab", "mine"}


def test_looking_at_a_study_tells_the_truth_and_changes_nothing(either, capsys):
    (config, sound), before = either, contents()
    assert main(["status"]) == 0
    done, left = capsys.readouterr().out.splitlines()[2].split()[1:6:4]
    assert made(config) >= sound
    assert (int(done), int(left)) == (len(made(config)), len(list(TUNED.glob("*"))) - len(made(config)))
    assert contents() == before


def test_a_study_is_migrated_once(either):
    config, sound = either
    opened(config).apply()
    migrated = contents()
    assert opened(config).apply() == []
    assert contents() == migrated
    assert made(config) >= sound
    assert made(config | {"method_settings": {"ds": {"rounds": 3}}}) & sound == sound - {"ds", "agg"}


def test_runs_wait_for_the_config_that_made_them(either):
    config, sound = either
    opened({}).apply()
    opened(config | {"extra_methods": [], "finetune": {"epochs": 3}}).apply()
    assert made(config) >= sound


def test_runs_on_crowdlab_stay_whichever_recipe_made_its_probabilities(tmp_path):
    config = yaml.safe_load((unpack("study-a2343c2", tmp_path) / "study.yaml").read_text())
    study = plan({key: value for key, value in config.items() if key != "frozen"})
    held_out = study.predict_held_out("tuned")
    restamp(held_out.output, settings={"revision": 1, "recipe": RECIPE | {"epochs": 3}})
    steps = [held_out, study.labels("tuned", "crowdlab"), study.train_run("tuned", "crowdlab", 0)]
    for step in steps:
        key = internals.migration.FormerKeys(study, [one.output for one in steps]).params(step, 2)["key"]
        assert key != read_about(step.output)["key"]
        restamp(step.output, key=key)
    assert "crowdlab" in made(config)


def test_a_study_of_a_later_release_is_left_alone():
    Path("results").mkdir()
    Path("results/format.json").write_text('{"study_format": 99}')
    with pytest.raises(softcrowd.InputError, match="Upgrade softcrowd"):
        opened({})


FAULTS = {
    "kept the checkpoint's old head": ("config.json", {"architectures": ["BertForSequenceClassification"]}),
    "resized or normalised images": ("preprocessor_config.json", {"resample": 3}),
}


def blame(fault):
    """Make the study's record name a model with that fault. Its runs keep their keys."""
    name, settings = FAULTS[fault]
    folder = shutil.copytree("tiny", Path("faulty").absolute())
    (folder / name).write_text(json.dumps(json.loads((folder / "config.json").read_text()) | settings))
    restamp("results/raw/models/tiny.parquet", folder=str(folder))


@pytest.mark.parametrize("fault", FAULTS)
def test_runs_that_the_first_release_got_wrong_are_set_aside(old_study, fault):
    config, before = old_study[1], contents()
    assert (len(made(config)), opened(config).notices) == (5, [])
    blame(fault)
    assert made(config) == set()
    (notice,) = opened(config).apply()
    assert fault in notice
    assert notice.endswith("5 fine-tuned runs.")
    assert (made(config), opened(config).notices) == (set(), [])
    for path in (TUNED / "ds/seed-0.parquet", Path("results/models/tuned/finetune-tiny/agg/seed-0/model.safetensors")):
        assert not path.exists()
        assert Path("results/retired", *path.parts[1:]).read_bytes() == before[path]
    assert read_about("results/raw/models/tiny.parquet")["folder"] == "faulty"


def test_a_hub_model_is_found_without_a_stored_path(old_study, monkeypatch):
    blame("kept the checkpoint's old head")
    commit, record = "a" * 40, "results/raw/models/tiny.parquet"
    snapshot = shutil.copytree("faulty", Path(f"cache/models--org--tiny/snapshots/{commit}").absolute())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(snapshot.parents[2]))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    restamp(record, folder=str(Path("gone").absolute()), commit=commit, settings={"model": "org/tiny"})
    assert "old head" in opened(old_study[1]).apply()[0]
    assert read_about(record)["folder"] == ""
    assert internals.recorded_model(record).folder == snapshot


def test_the_second_release_had_mended_those_faults(tmp_path):
    config = yaml.safe_load((unpack("study-a2343c2", tmp_path) / "study.yaml").read_text())
    blame("kept the checkpoint's old head")
    assert opened(config).apply() == []
    assert "ds" in made(config)


@pytest.mark.slow
def test_a_run_that_was_set_aside_is_trained_again(old_study):
    blame("kept the checkpoint's old head")
    run = TUNED / "agg/seed-0.parquet"
    assert planned(*old_study, target=str(run)) == {"finetune_model/tuned/finetune-tiny/agg/seed-0"}
    assert not Path("results/retired").exists()
    assert "5 fine-tuned runs" in snakemake(*old_study, target=str(run))
    assert made(old_study[1]) == {"agg"}
    assert Path("results/models/tuned/finetune-tiny/agg/seed-0/model.safetensors").exists()


@pytest.mark.parametrize("groups", [0, 12])
def test_joint_is_set_aside_only_where_its_folds_split_groups(tmp_path, groups):
    config = yaml.safe_load((unpack("study-a2343c2", tmp_path) / "study.yaml").read_text())
    items, labels = "results/data/tuned/items.parquet", Path("results/labels/tuned/joint.parquet")
    if groups:
        table = read_table(items)
        write_table(items, table.assign(group=table.index % groups), read_about(items) | {"scoring": ["group", "tied"]})
    restamp(shutil.copy(labels.with_stem("ds"), labels), key="0", settings={"method": "joint", "revision": 2})
    runs = [shutil.copytree(TUNED / "ds", TUNED / name) / "seed-0.parquet" for name in ("joint", "ds+joint")]
    notices = opened(config).apply()
    assert [notice.rpartition(": ")[2] for notice in notices] == ["the labels and 2 fine-tuned runs."] * bool(groups)
    assert [path.exists() for path in (labels, *runs)] == [not groups] * 3
    assert made(config) >= {"ds", "agg"}


@pytest.mark.slow
def test_a_crash_at_any_write_of_the_migration_loses_nothing(tmp_path, monkeypatch):
    class Crash(BaseException):
        pass

    def migrate(crash_at):
        """Returns the number of files that were put in place or moved."""
        monkeypatch.chdir(unpack("study", tmp_path / str(crash_at)))
        blame("kept the checkpoint's old head")
        config, moves = yaml.safe_load(Path("study.yaml").read_text()), []

        def counting(move):
            def counted(*paths):
                moves.append(paths)
                if len(moves) == crash_at:
                    raise Crash
                return move(*paths)

            return counted

        migration = opened(config)
        with monkeypatch.context() as patch, suppress(Crash):
            patch.setattr(Path, "replace", counting(Path.replace))
            patch.setattr(shutil, "move", counting(shutil.move))
            migration.apply()
        opened(config).apply()
        return len(moves)

    moves, whole = migrate(0), contents()
    assert moves > 20
    for crash_at in range(1, moves + 1):
        assert migrate(crash_at) == crash_at
        assert contents() == whole


BLOCK = "frozen:\n  epochs: 10\n  batch_size: 128\n  learning_rate: 0.05\n  weight_decay: 0.03\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"trainer: frozen  # mine\n\n{BLOCK}\n# next\nseeds: [1]\n",
            "trainer: frozen  # mine\n\n\n# next\nseeds: [1]\n",
        ),
        ("# a\nfrozen:  # b\n  # c\n\n  epochs: 10  # d\nseeds: [1]\n", "# a\n# b\n# c\n# d\nseeds: [1]\n"),
        ("seeds: [1]\r\nfrozen:\r\n\r\n  learning_rate: 5e-2\r\n# é\r\n", "seeds: [1]\r\n# é\r\n"),
        ("\ufefffrozen: {}\nseeds: [1]", "\ufeffseeds: [1]"),
        ("seeds: [1]\nfrozen: {tuned: true}", "seeds: [1]\n"),
        ("# only\nfrozen:\n", "# only\n\n{}\n"),
        ('{\n\t"frozen": {"epochs": 10},\n\t"seeds": [1]\n}', '{\n\t"seeds": [1]\n}'),
        ('{"seeds": [1], "frozen": {}}', '{"seeds": [1]}'),
    ],
    ids=range(8),
)
def test_the_fixed_recipe_is_dropped_and_the_rest_of_the_file_stays(before, after):
    Path("real.yaml").write_bytes(before.encode())
    Path("real.yaml").chmod(0o600)
    Path("config.yaml").symlink_to("real.yaml")
    migration = opened(yaml.safe_load(before.replace("\t", " ")), "config.yaml")
    assert Path("real.yaml").read_bytes() == before.encode()
    assert "`frozen` was removed from config.yaml" in migration.apply()[0]
    assert (Path("real.yaml").read_bytes(), Path("real.yaml").stat().st_mode & 0o777) == (after.encode(), 0o600)


def test_a_file_that_needs_its_frozen_section_is_not_cut():
    Path("config.yaml").write_text(text := "frozen: &recipe {epochs: 10}\nfinetune: *recipe\n")
    assert "has no effect. Delete it" in opened(yaml.safe_load(text), "config.yaml").apply()[0]
    assert Path("config.yaml").read_text() == text


@pytest.mark.parametrize("changed", ["batch_size: 64", "batch_size: many", "tuned: false"])
def test_a_changed_recipe_is_refused_with_the_reason(changed):
    Path("config.yaml").write_text(text := BLOCK.replace("batch_size: 128", changed))
    with pytest.raises(
        softcrowd.InputError, match=r"config.yaml, line 3: frozen\.\w+: .* own penalty\. Delete `frozen`"
    ):
        opened(yaml.safe_load(text), "config.yaml")
