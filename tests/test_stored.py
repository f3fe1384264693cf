"""The study, models and audits that release a2343c2 stored open and go on. See pinned/README.md."""

import pandas as pd
import pytest
import yaml
from miniature import unpack
from support import planned, snakemake

import softcrowd
from softcrowd.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
MODELS = ["features", "scale", "text", "image", "ticks", "spans", "finetuned"]
AUDITS = {
    "single": "",
    "ordinal": "--scheme ordinal",
    "numeric": "--scheme numeric",
    "multilabel": "--scheme multilabel",
    "spans": "--scheme spans",
    "questions": "--questions animal,size --scheme size=ordinal",
    "anonymous": "--layout counts",
    "candidates": "--candidates model",
}
RUNS = ["majority", "ds", "agg", "crowdlab", "calibrated", "mine"]
REVISED = "calibrated"  # its labels have changed since


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder, pattern="**/*"):
    return {path: path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def assert_predicts(model, items, expected):
    assert main(["predict", str(model), str(items), "--out", "out.csv"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), pd.read_csv(expected), atol=1e-3)


@pytest.fixture
def study(tmp_path):
    folder = unpack("study-a2343c2", tmp_path / "study")
    return folder, yaml.safe_load((folder / "study.yaml").read_text())


def fine_tuning(folder, config):
    return {job.split("/", 3)[3] for job in planned(folder, config) if job.startswith("finetune_model")}


@pytest.mark.slow
def test_a_study_goes_on_and_redoes_no_sound_fine_tuned_run(study):
    folder, config = study
    runs, before = (
        contents(folder, "results/runs/tuned/**/*.parquet"),
        pd.read_parquet("study/results/tables/runs.parquet"),
    )
    assert len(runs) == len(RUNS)
    assert fine_tuning(folder, config) == {f"{REVISED}/seed-0"}
    snakemake(folder, config)
    assert {path.parent.name for path, content in runs.items() if path.read_bytes() != content} == {REVISED}
    assert [log.parent.name for log in folder.glob("results/logs/finetune_model/**/*.log")] == [REVISED]
    assert (folder / "results/report.html").exists()

    after = pd.read_parquet("study/results/tables/runs.parquet")
    pd.testing.assert_frame_equal(
        *(table.query(f"task == 'tuned' and method != {REVISED!r}")[list(before)] for table in (after, before)),
        atol=1e-3,
    )
    heads = after.query("task == 'heads'")
    assert (set(heads["method"]), set(heads["status"])) == (set(RUNS), {"ok"})
    assert heads["f1"].median() > 0.7
    assert_predicts(
        "study/results/models/tuned/finetune-tiny/agg/seed-0",
        "study/tuned-items.parquet",
        "study/tuned-predictions.csv",
    )
    kept = softcrowd.load("study/results/models/heads/frozen-tiny/agg/seed-0")
    assert kept.predict(["purr meow", "bark woof"]).tolist() == ["cat", "dog"]
    assert planned(folder, config) == set()


@pytest.mark.slow
def test_a_study_fine_tunes_only_what_is_new_or_changed(study):
    folder, config = study
    (folder / "smoothing.py").write_text("EXTRA_VOTES = 2\n")
    new = {f"{name}/seed-1" for name in RUNS}
    assert fine_tuning(folder, config | {"seeds": [0, 1]}) == {"mine/seed-0", f"{REVISED}/seed-0", *new}


@pytest.mark.slow
def test_a_study_notices_a_setting_that_changed_with_the_upgrade(study):
    folder, config = study
    config["finetune"]["epochs"] = 3
    assert fine_tuning(folder, config) == {f"{name}/seed-0" for name in RUNS}


@pytest.mark.parametrize(("task", "trainer"), [("heads", "frozen"), ("tuned", "finetune")])
def test_a_studys_kept_model_predicts_as_it_did(study, task, trainer):
    model = f"study/results/models/{task}/{trainer}-tiny/agg/seed-0"
    assert_predicts(model, f"study/{task}-items.parquet", f"study/{task}-predictions.csv")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return unpack("models-a2343c2", tmp_path_factory.mktemp("saved"))


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_as_it_did_and_can_be_saved_again(saved, name):
    folder = saved / name
    before, model = contents(folder), softcrowd.load(folder / "model")
    assert not model.scores.empty
    assert "temperature" in repr(model).lower()
    model.save("copy")
    for one in (folder / "model", "copy"):
        assert_predicts(one, folder / "new.parquet", folder / "predictions.csv")
    assert contents(folder) == before


def test_a_new_model_replaces_a_stored_one(tmp_path):
    folder = unpack("models-a2343c2", tmp_path) / "text/model"
    votes = pd.DataFrame(
        [(n, who, "ab"[n // 20]) for n in range(40) for who in "xy"], columns=["item", "annotator", "label"]
    )
    softcrowd.fit(votes, pd.DataFrame({"size": [n / 7 for n in range(40)]})).save(folder)
    assert softcrowd.load(folder).classes == ["a", "b"]
    assert not contents(folder, "encoder/*")


@pytest.fixture
def audit(tmp_path, monkeypatch, name):
    """Runs the command beside the stored audit and its votes."""
    monkeypatch.chdir(unpack("audits-a2343c2", tmp_path) / name)

    def run(words):
        assert main(["audit", *words.split(), *AUDITS[name].split()]) == 0

    return run


def table(path):
    return pd.read_csv(path, dtype="str", keep_default_na=False)


@pytest.mark.parametrize("name", AUDITS)
def test_an_audit_is_compared_with_a_further_round(audit, name, tmp_path):
    before = contents(tmp_path / name / "audit")
    audit("round1.csv round2.csv --since audit --out out")
    assert contents(tmp_path / name / "audit") == before

    items, questions = table("out/since_items.csv"), 2 if name == "questions" else 1
    assert sorted(items.query("change == 'new'")["item"].str[1:].astype(int)) == sorted([*range(40, 80)] * questions)
    assert "gone" not in set(items["change"])
    people = table("out/since_annotators.csv")
    if name == "anonymous":
        assert people.empty
    else:
        assert people.query("change == 'worse'")["annotator"].tolist() == ["ed"] * questions
        assert set(people["annotator"]) == {"ann", "bo", "cy", "di", "ed"}
        assert (set(people["votes_before"]), set(people["votes"])) == ({"40"}, {"80"})

    agreement = pd.read_csv("out/since_agreement.csv")
    then = agreement.merge(
        pd.read_csv("audit/agreement.csv"), on=["question", "measure"][-questions:], suffixes=("", "_then")
    )
    assert len(then) == len(agreement) > 0
    assert then["value_before"].tolist() == pytest.approx(then["value_then"].tolist())
    assert (agreement["value"] < agreement["value_before"]).all()
    if name == "candidates":
        assert len(table("out/candidates.csv")) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", AUDITS)
def test_the_same_votes_are_no_change_since_an_audit(audit, name):
    audit("round1.csv --since audit --out out")
    people = table("out/since_annotators.csv")
    assert table("out/since_items.csv").empty
    assert set(people["change"]) <= {"no new votes"}
    assert {*people["new_flags"], *people["lifted_flags"]} <= {""}


@pytest.mark.parametrize("name", ["single", "candidates"])
def test_a_new_audit_replaces_a_stored_one(audit, name):
    audit("round1.csv round2.csv --out audit")
    assert table("audit/items.csv")["item"].nunique() == 80


@pytest.mark.parametrize("name", ["single"])
def test_python_takes_a_stored_audit_too(audit):
    changes = softcrowd.audit(["round1.csv", "round2.csv"], since="audit").changes
    assert changes.annotators.query("change == 'worse'")["annotator"].tolist() == ["ed"]
