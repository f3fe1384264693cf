"""The work of the jobs that encode and train. Torch is imported only by those that need it."""

import shutil
from pathlib import Path

import numpy as np

from softcrowd.datasets.task import Items
from softcrowd.files import link, write_text
from softcrowd.labels.averages import average, mixtures
from softcrowd.labels.stored import read_methods
from softcrowd.study.job import Job
from softcrowd.tables import read_about, read_matrix, read_table
from softcrowd.training.hub import fetch_model
from softcrowd.training.runs import Run, write_runs
from softcrowd.training.splits import Split, bootstrap, split_voted, validation_targets

_TARGETS_AT_ONCE = 100_000_000


def model_folder(record: str) -> Path:
    """Where the download job found the model. If the hub's cache was cleared, that commit is fetched again."""
    about = read_about(record)
    name, folder = about["settings"]["model"], Path(about["folder"])
    if (folder / "config.json").is_file():
        return folder
    return fetch_model(f"{name.partition('@')[0]}@{about['commit']}" if about["commit"] else name)[0]


def raw_features(job: Job, items: Items, rows: np.ndarray) -> np.ndarray:
    if items.kind == "features":
        return np.stack(items.inputs("features").take(rows).to_numpy()).astype(float)
    from softcrowd.training.devices import claim
    from softcrowd.training.encoders import encode

    with claim(job.untracked["device"], job.settings["precision"], job.threads) as hardware:
        print(hardware)
        options = {"max_length": job.settings.get("max_length", 0), "piece_size": job.untracked["piece_size"]}
        return encode(items, rows, model_folder(job.input["model"]), hardware, progress=job.progress, **options)


def _split(job: Job, items: Items) -> Split:
    return split_voted(items, validation_targets(items, read_table(job.input["votes"])), job.settings["seed"])


def train_seed(job: Job) -> None:
    """Every frozen run of one task and seed."""
    from softcrowd.training.frozen import train_heads

    items, seed, names = Items(job.input["data"]), job.settings["seed"], job.settings["methods"]
    features = read_matrix(job.input["features"])
    soft = read_methods(job.input["labels"], items.ids(items.voted), items.classes)
    split = bootstrap(_split(job, items), items.units[items.voted], seed)
    size = max(1, _TARGETS_AT_ONCE // (len(items.voted) * len(items.classes)))
    runs: list[Run] = []
    for start in range(0, len(names), size):
        group = names[start : start + size]
        targets = np.stack([q.astype(np.float32) for q in mixtures(group, soft, job.settings["agg"])], axis=1)
        runs += train_heads(features, targets, group, split, seed=seed, **job.settings["recipe"])
    _write(job, runs, items)


def finetune_run(job: Job, checkpoints: Path, kept: Path) -> None:
    """One fine-tuned run. ``kept`` is where its model goes, if the study asks for it.

    Snakemake deletes a finished run's file when a later job of its batch fails, or when it was killed
    before it heard back. A spare link beside the checkpoints then saves training the run again.
    """
    spare = checkpoints / f"{job.key}.parquet"
    if spare.is_file() and (kept.is_dir() or not job.settings["keep_model"]):
        print("This run had finished already.")
        link(spare, job.output[0])
        return
    _finetune(job, checkpoints, kept)
    shutil.rmtree(checkpoints, ignore_errors=True)
    link(job.output[0], spare)


def _finetune(job: Job, checkpoints: Path, kept: Path) -> None:
    from softcrowd.training import finetune
    from softcrowd.training.devices import claim
    from softcrowd.training.feeds import read_feed, stream_feeds
    from softcrowd.training.learner import Learner, load_classifier

    items, settings, folder = Items(job.input["data"]), job.settings, model_folder(job.input["model"])
    targets = average(read_methods(job.input["labels"], items.ids(items.voted), items.classes).values())
    recipe = dict(settings["recipe"])
    weight_decay = recipe.pop("weight_decay")
    with claim(job.untracked["device"], settings["precision"], job.threads) as hardware:
        job.restart_clock()
        print(hardware)
        model = load_classifier(folder, items.kind, items.classes, settings["seed"])
        learner = Learner(model, hardware, weight_decay=weight_decay, piece_size=job.untracked["piece_size"])
        run = finetune.finetune(
            learner,
            read_feed(job.input["voted"], items.kind, folder),
            targets,
            _split(job, items),
            finetune.Schedule(**recipe),
            method=settings["method"],
            seed=settings["seed"],
            checkpoint=checkpoints / f"{job.key}.pt",
            progress=job.progress,
        )
        if run.status == "ok":
            feeds = stream_feeds(job.input["test"], items.kind, folder)
            finetune.score_test(learner, run, feeds, (len(items.test), len(items.classes)), job.progress)
    if settings["keep_model"]:
        write_text(Path(job.output[0]).with_suffix(".kept"), f"{kept}\n")
        shutil.rmtree(kept, ignore_errors=True)
        if run.status == "ok":
            finetune.keep_model(model, folder, items.kind, kept)
    _write(job, [run], items)


def _write(job: Job, runs: list[Run], items: Items) -> None:
    if diverged := sum(run.status == "diverged" for run in runs):
        job.say(f"{diverged} of {len(runs)} runs diverged, and stay out of every average. Try a lower learning_rate.")
    write_runs(job.output[0], runs, items.classes, {**job.about, "diverged": diverged})
