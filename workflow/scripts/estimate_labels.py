from softcrowd.errors import warn
from softcrowd.labels.estimate import estimate
from softcrowd.labels.stored import with_stored_probs, write_labels
from softcrowd.study.job import Job
from softcrowd.study.own_methods import run_own
from softcrowd.tables import read_matrix
from softcrowd.task import Task, stored_question
from softcrowd.training.content import task_with_content
from softcrowd.training.held_out import with_head

with Job(snakemake) as job:
    task = Task.load(job.input["data"], job.input["votes"], inputs=True) if job.input.get("data") else None
    question = task.question if task else stored_question(job.input["votes"])
    if probs := job.input.get("probs"):
        question = with_stored_probs(question, *probs)
    if features := job.input.get("features"):
        question = task_with_content(task, read_matrix(*features))
        question = with_head(question, job.settings["options"].get("seed", 0), job.progress)
    if own := job.settings.get("own"):
        labels = run_own(question, job.wildcards.method, job.untracked["file"], own["function"])
    else:
        labels = estimate(question, job.wildcards.method, engine=job.settings["engine"], **job.settings["options"])
    for note in labels.notes:
        warn(note)
    write_labels(job.output[0], labels, job.about)
