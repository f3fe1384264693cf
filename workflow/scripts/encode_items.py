from functools import partial
from pathlib import Path

from softcrowd.errors import warn
from softcrowd.notes import Note
from softcrowd.study.job import Job
from softcrowd.tables import read_about, write_matrix
from softcrowd.task import Task
from softcrowd.training.compute import MAX_LENGTH, Compute
from softcrowd.training.encoders import Encoder
from softcrowd.training.feature_cache import cached_features
from softcrowd.training.hub import recorded_model
from softcrowd.training.image_reading import WHOLE, recorded_reading
from softcrowd.training.ngrams import Summary
from softcrowd.training.scaling import fit_scaling, scaled

with Job(snakemake) as job:
    task, pretrained = Task.load(job.input["data"], inputs=True), next(map(recorded_model, job.input["model"]), None)
    inputs, cache = task.inputs(task.part(job.wildcards.part)), job.untracked["cache"]
    if task.kind.modality and not pretrained:
        summary = Summary.of(task.kind, task.inputs(task.voted))
        write_matrix(job.output[0], summary.features(task.kind, inputs), job.about)
    else:
        of_voted = read_about(job.input["scaling"]) if job.input["scaling"] else None
        images = recorded_reading(of_voted) if of_voted else WHOLE
        if cache and task.kind.modality == "image" and images == WHOLE:
            cache = Path(cache, "whole")
        encoder = Encoder(task.kind, pretrained, job.settings.get("max_length", MAX_LENGTH), images)
        encode = partial(encoder.encode, compute=Compute(**job.compute), progress=job.progress)
        features, new = (
            cached_features(Path(cache), task.kind, inputs, encode) if cache else (encode(inputs), len(inputs))
        )
        print(f"Encoded {new:,} new items of {len(inputs):,}.")
        if truncated := encoder.truncated(inputs):
            warn(Note("truncated", texts=truncated, of=len(inputs)))
        scaling = of_voted["scaling"] if of_voted else fit_scaling(features)
        about = {**job.about, "scaling": scaling, "images": images.model_dump()}
        write_matrix(job.output[0], scaled(features, **scaling), about)
