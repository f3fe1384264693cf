"""The real `snakemake --cores 8 results/figures` on a miniature study with both trainers, and what it reruns."""

import copy
import json
import os
import re
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest
import transformers
import yaml
from scipy.special import softmax
from support import BIN, ROOT, browser_page, compile_latex, planned, snakemake

import softcrowd
from softcrowd.tables import read_matrix
from softcrowd.training.runs import logits_of, read_runs

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("miniature")]
HEADS, TUNED = "heads/frozen-tiny", "tuned/finetune-tiny"
RUNS = ["majority", "standard", "ds", "agg", "ds+standard", "mine"]
FIGURES = ["gains", "significance", "significance_strict", "subsets", "reliability", "reliability_scaled", "tvd"]
TABLES = ["label_quality", "performance", "significance", "significance_score", "subsets", "calibration"]
TABLES += ["verdict", "class_shares", "runs"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, reference):
    """The miniature study, gone on with more methods and kept models."""
    folder = shutil.copytree(reference, tmp_path_factory.mktemp("workflow") / reference.name)
    config = yaml.safe_load((folder / "study.yaml").read_text()) | {
        "methods": ["standard", "ds"],
        "keep_models": ["agg"],
    }
    config["own_methods"] = {"mine": "methods.py:add_one"}
    snakemake(folder, config)
    return folder, config


@pytest.fixture
def study(finished, tmp_path):
    """A moved copy of the finished study, to change."""
    shutil.copytree(finished[0], tmp_path / "study")
    return tmp_path / "study", copy.deepcopy(finished[1])


def table(folder, name):
    return pd.read_parquet(folder / "results" / "tables" / f"{name}.parquet")


def test_the_fixed_files(finished):
    folder = finished[0]
    runs = table(folder, "runs")
    assert list(runs)[:9] == ["task", "trainer", "model", "method", "n_methods", "seed", "status", "f1", "cll"]
    for trainer in ("frozen", "finetune"):
        own = runs[runs["trainer"] == trainer].set_index("method")
        assert own["n_methods"].to_dict() == dict(zip(RUNS, [0, 1, 1, 2, 2, 1], strict=True))
        assert own["f1"].median() > 0.7
        assert own.loc["agg", "cll"] == pytest.approx(own.loc["ds+standard", "cll"], abs=1e-4)
    assert list(table(folder, "label_quality")) == ["task", "method", "accuracy", "nll", "gold_items"]
    assert table(folder, "label_quality").loc[0, ["method", "gold_items"]].tolist() == ["majority", 48]
    labels = {name: pd.read_parquet(folder / f"results/labels/heads/{name}.parquet") for name in ("agg", "subsets")}
    assert list(labels["agg"]) == ["item", "label", "confidence", "tie", "p_cat", "p_dog"]
    pd.testing.assert_frame_equal(labels["subsets"].drop(columns="method"), labels["agg"])
    drawn = {path.name for path in (folder / "results/figures/tuned").iterdir()}
    assert drawn == {f"{name}.{ending}" for name in FIGURES for ending in ("png", "pdf")}
    assert all("Done in" in log.read_text() for log in (folder / "results/logs").rglob("*.log"))
    assert not [path for path in (folder / "results/checkpoints").rglob("*") if path.is_file()]


def test_tables_compile_and_the_report_opens(finished, tmp_path):
    tables = finished[0] / "results/tables"
    assert {path.stem for path in tables.glob("*.tex")} == set(TABLES)
    assert compile_latex(tmp_path, [(tables / f"{name}.tex").read_text() for name in TABLES]).exists()
    with browser_page(finished[0] / "results/report.html") as page:
        assert page.inner_text("body").count("needs two or more seeds") == 2
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 2 * len(FIGURES)


def test_the_kept_model_and_the_provenance(finished):
    results = finished[0] / "results"
    classifier = transformers.pipeline("text-classification", str(results / f"models/{TUNED}/agg/seed-0"), device="cpu")
    assert classifier({"text": "bark woof", "text_pair": "fetch bark"})["label"] == "dog"
    record = json.loads((results / "provenance.json").read_text())
    assert record["settings"]["finetune"]["batch_size"] == 8
    assert record["versions"]["transformers"] == [transformers.__version__]
    assert (len(record["data"]["heads"]["heads-votes.csv"]), list(record["models"])) == (64, ["tiny"])


def test_snakemakes_own_report(study):
    snakemake(*study, "--report", study[0] / "report.zip")
    with zipfile.ZipFile(study[0] / "report.zip") as report:
        assert "Read along a row" in report.read("report/report.html").decode()


@pytest.mark.parametrize("target", ["results/figures", "results/figures/", "./results/figures"])
def test_a_second_run_does_nothing(finished, target):
    assert "Nothing to be done" in snakemake(*finished, target=target)


def test_moving_touching_and_reordering_redo_nothing(study):
    folder, config = study
    for path in sorted(folder.rglob("*"), reverse=True):
        os.utime(path)
    reordered = {key: dict(reversed(v.items())) if isinstance(v, dict) else v for key, v in reversed(config.items())}
    assert planned(folder, reordered) == set()
    elsewhere = {"keep_models": [], "hardware": config["hardware"] | {"piece_size": 2, "device": "cpu"}}
    assert planned(folder, config | elsewhere) == {"record_provenance"}


def drawings(task, names=FIGURES):
    return {f"draw_figure/{task.partition('/')[0]}/{name}" for name in names}


def summing_up(*tasks, seed=0):
    """What follows new runs of the ``tasks``."""
    jobs = {f"write_table/{name}" for name in TABLES if name != "label_quality"} | {"write_report", "record_provenance"}
    for task in tasks:
        jobs |= {f"{rule}/{task}" for rule in ("summarise_task", "measure_calibration", "compare_methods")}
        jobs |= {f"score_runs/{task}/seed-{seed}", *drawings(task)}
    return jobs


def training(methods, seed=0):
    jobs = {f"train_heads/{HEADS}/seed-{seed}", f"keep_head/{HEADS}/agg/seed-{seed}"}
    jobs |= {f"finetune_model/{TUNED}/{name}/seed-{seed}" for name in methods}
    return jobs | ({f"keep_model/{TUNED}/agg/seed-{seed}"} if "agg" in methods else set())


def labelling(method, tasks=("heads", "tuned"), averaged=False):
    rules = [f"estimate_labels/{{}}/{method}", *["average_labels/{}/agg", "average_subsets/{}"] * averaged]
    return {rule.format(task) for rule in rules for task in tasks} | {"score_labels"}


def whole_task(task, runs):
    name, reader = task.partition("/")[0], "encode_items" if "frozen" in task else "preprocess_items"
    jobs = {f"prepare_task/{name}", f"{reader}/{task}/voted", f"{reader}/{task}/test", *runs, *summing_up(task)}
    return jobs.union(*(labelling(method, [name], True) for method in ("majority", "standard", "ds", "mine")))


BOTH = summing_up(HEADS, TUNED)
CHANGES = {
    "a seed": ({"seeds": [0, 1]}, training(RUNS, 1) | summing_up(HEADS, TUNED, seed=1)),
    "an extra method": ({"extra_methods": ["wawa"]}, labelling("wawa") | training(["wawa"]) | BOTH),
    "a method": (
        {"methods": ["standard", "ds", "zbs"]},
        labelling("zbs", averaged=True) | training(["zbs", "agg", "ds+zbs", "standard+zbs", "ds+standard+zbs"]) | BOTH,
    ),
    "a method's setting": (
        {"method_settings": {"ds": {"rounds": 3}}},
        labelling("ds", averaged=True) | training(["ds", "agg", "ds+standard"]) | BOTH,
    ),
    "a setting spelt out": ({"method_settings": {"ds": {"rounds": 100}}}, {"record_provenance"}),
    "the fine-tuning recipe": ({"finetune": {"epochs": 3}}, training(RUNS) - training([]) | summing_up(TUNED)),
    "the bins": (
        {"evaluation": {"bins": 10}},
        {f"measure_calibration/{task}" for task in (HEADS, TUNED)}.union(
            *(drawings(task, ["reliability", "reliability_scaled", "tvd"]) for task in (HEADS, TUNED)),
            {"write_table/calibration", "write_report", "record_provenance"},
        ),
    ),
    "a figure setting": (
        {"figures": {"dpi": 60}},
        drawings(HEADS) | drawings(TUNED) | {"write_report", "record_provenance"},
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_exactly_what_changed_is_redone(study, change):
    settings, jobs = CHANGES[change]
    assert planned(study[0], study[1] | settings) == jobs


def test_adding_a_task(study):
    folder, config = study
    config["own_tasks"]["more"] = config["own_tasks"]["heads"]
    assert planned(folder, config) == whole_task(
        "more/frozen-tiny", ["train_heads/more/frozen-tiny/seed-0", "keep_head/more/frozen-tiny/agg/seed-0"]
    )


@pytest.mark.parametrize("task", [HEADS, TUNED])
def test_editing_votes_redoes_that_task_alone(study, task):
    with (study[0] / f"{task.partition('/')[0]}-votes.csv").open("a") as file:
        file.write("0,new,cat\n")
    redone = whole_task(task, {job for job in training(RUNS) if task in job})
    assert planned(*study) == {job for job in redone if not job.startswith("encode_items")}


def test_only_new_items_are_encoded(study):
    folder, config = study
    items = pd.read_parquet(folder / "heads-items.parquet")
    pd.concat([items[:1].assign(item="new", text="purr purr purr purr"), items]).to_parquet(
        folder / "heads-items.parquet"
    )
    with (folder / "heads-votes.csv").open("a") as file:
        file.write("new,0,cat\n")
    snakemake(folder, config, target=f"results/evaluation/{HEADS}/seed-0.parquet")
    logs = [(folder / f"results/logs/encode_items/{HEADS}/{part}.log").read_text() for part in ("voted", "test")]
    assert "Encoded 1 new items of 49" in logs[0]
    assert "Encoded 0 new items of 16" in logs[1]


@pytest.mark.parametrize("task", [HEADS, TUNED])
def test_a_kept_model_is_the_run_that_was_scored_with_a_temperature_from_validation(study, task):
    folder, name = study[0], task.partition("/")[0]
    model = softcrowd.load(shutil.move(folder / f"results/models/{task}/agg/seed-0", folder.parent / "model"))
    test = pd.read_parquet(folder / f"{name}-items.parquet").query("split == 'test'")
    file = f"{task}/seed-0" if task == HEADS else f"{task}/agg/seed-0"
    (run,) = read_runs(folder / f"results/runs/{file}.parquet", ["agg"])
    features = read_matrix(folder / f"results/features/{task}/test.parquet") if task == HEADS else None
    ((_, logits),) = logits_of([run], features)
    shutil.rmtree(folder)
    temperature = model.temperature * model.description.folded_temperature
    assert model.predict_proba(test).to_numpy() == pytest.approx(softmax(logits / temperature, axis=1), abs=1e-3)
    assert model.scores.loc[("gold", "model"), "items"] == len(run.validation_rows)
    assert temperature != 1


def test_editing_an_own_method_redoes_that_method(study):
    path = study[0] / "methods.py"
    path.write_text(path.read_text().replace("+ 1", "+ 2"))
    assert planned(*study) == labelling("mine") | training(["mine"]) | BOTH


def test_removing_a_task_is_noticed_and_other_heads_keep_their_figures(study):
    folder, config = study
    before = {run.method: run.head for run in read_runs(folder / f"results/runs/{HEADS}/seed-0.parquet")}
    config |= {"tasks": ["heads"], "extra_methods": ["calibrated", "crowdlab"]}
    printed = snakemake(folder, config, target="results/figures results/audit results/learning_curve")
    assert "from results/figures/tuned to results/retired" in printed
    assert not (folder / "results/figures/tuned").exists()
    after = table(folder, "runs").set_index("method")
    assert (set(after["task"]), len(after)) == ({"heads"}, 8)
    heads = {run.method: run.head for run in read_runs(folder / f"results/runs/{HEADS}/seed-0.parquet")}
    assert all(heads[name] == pytest.approx(before[name], abs=1e-3) for name in RUNS)
    assert "label_crowdlab" in pd.read_csv(folder / "results/audit/heads/items.csv")
    assert len(pd.read_parquet(folder / "results/learning_curve/heads/points.parquet")) == 50


def test_a_copy_without_snakemakes_record_redoes_exactly_what_changed(study):
    folder, config = study
    shutil.rmtree(folder / ".snakemake")
    for path in sorted(folder.rglob("*"), reverse=True):
        os.utime(path)
    assert planned(folder, config) == set()
    for change in ("a method's setting", "a figure setting"):
        settings, jobs = CHANGES[change]
        assert planned(folder, config | settings) == jobs


def test_a_job_refuses_inputs_that_were_made_with_other_settings(study):
    """A cluster's job runs one rule alone, with the config as it is by then."""
    folder, config = study
    config |= {"method_settings": {"ds": {"rounds": 1}}, "seeds": [0, 1]}
    target = f"results/runs/{HEADS}/seed-1.parquet"
    printed = snakemake(folder, config, "--allowed-rules", "train_heads", target=target, fails=True)
    assert "were made with other settings" in printed


def test_no_stored_file_holds_an_absolute_path(finished, reference):
    folder = finished[0]
    stored = [*(folder / "results").rglob("*"), *(folder / ".snakemake/softcrowd").rglob("*")]
    files = [path for path in stored if path.is_file() and "logs" not in path.relative_to(folder).parts]
    places = [str(place).encode() for place in (folder.parent, reference.parent, ROOT)]
    assert len(files) > 100
    assert not [path for path in files if any(place in path.read_bytes() for place in places)]


def test_a_failure_is_plain_and_shows_in_the_status(study):
    folder, config = study
    (folder / "methods.py").write_text("def add_one(votes):\n    return 1 / 0\n")
    printed = snakemake(folder, config, fails=True)
    assert "add_one failed in line 2: ZeroDivisionError" in printed
    assert "Traceback" not in printed
    status = subprocess.run([BIN / "softcrowd", "status", folder], capture_output=True, text=True, check=True).stdout
    assert re.search(r"heads +0 +0 +0 +0 +6 +unknown\ntuned +5 +0 +0 +0 +1 +\d+ s", status), status
    assert re.search(r"Failed: .*estimate_labels/\w+/mine\.log\n .*ZeroDivisionError", status)


def test_a_misspelt_key_stops_before_any_job(tmp_path):
    printed = snakemake(tmp_path, {"methds": ["ds"]}, fails=True)
    assert re.search(r"study\.yaml, line 1: Unknown key 'methds'\. Did you mean 'methods'", printed)
    assert "Traceback" not in printed
    assert 'File "' not in printed
    assert not (tmp_path / "results").exists()


def test_the_paper_is_3240_runs_and_planning_downloads_nothing(tmp_path):
    printed = snakemake(tmp_path, None, "--dry-run", "--configfile", ROOT / "studies/paper.yaml")
    assert re.search(r"^finetune_model +3240$", printed, re.MULTILINE)
    assert not (tmp_path / "results").exists()
