from functools import partial
from pathlib import Path

from softcrowd.study.job import Job
from softcrowd.tables import read_about, write_matrix
from softcrowd.task import Task
from softcrowd.training.compute import MAX_LENGTH, Compute
from softcrowd.training.encoders import Encoder
from softcrowd.training.feature_cache import cached_features
from softcrowd.training.hub import recorded_model
from softcrowd.training.scaling import fit_scaling, scaled

with Job(snakemake) as job:
    task, pretrained = Task.load(job.input["data"], inputs=True), next(map(recorded_model, job.input["model"]), None)
    encoder = Encoder(task.kind, pretrained, job.settings.get("max_length", MAX_LENGTH))
    encode = partial(encoder.encode, compute=Compute(**job.compute), progress=job.progress)
    inputs, cache = task.inputs(task.part(job.wildcards.part)), job.untracked["cache"]
    features, new = cached_features(Path(cache), task.kind, inputs, encode) if cache else (encode(inputs), len(inputs))
    print(f"Encoded {new:,} new items of {len(inputs):,}.")
    scaling = read_about(job.input["scaling"])["scaling"] if job.input["scaling"] else fit_scaling(features)
    write_matrix(job.output[0], scaled(features, **scaling), {**job.about, "scaling": scaling})
