from softcrowd.datasets.task import Task
from softcrowd.labels.own import run_own
from softcrowd.labels.registry import estimate
from softcrowd.labels.stored import read_crowd
from softcrowd.schemes.single import label_table
from softcrowd.study.job import Job
from softcrowd.tables import read_matrix, write_table
from softcrowd.training.content import with_task_content

with Job(snakemake) as job:
    crowd, method = read_crowd(job.input["votes"], *job.input.get("probs", [])), job.wildcards.method
    if features := job.input.get("features"):
        task, seed = Task.load(job.input["data"], inputs=True), job.settings["options"].get("seed", 0)
        crowd = with_task_content(crowd, task, read_matrix(features[0]), seed, job.progress)
    if own := job.settings.get("own"):
        soft = run_own(crowd, job.untracked["file"], own["function"])
    else:
        soft = estimate(crowd, method, engine=job.settings["engine"], settings=job.settings["options"])
    table = label_table(crowd.items, crowd.classes, soft, crowd.counts if method == "majority" else None)
    table = table.assign(**crowd.scheme.summaries(list(crowd.classes), soft))
    print(f"{table['tie'].sum():,} of {len(table):,} items tie.")
    write_table(job.output[0], table, {**job.about, "classes": list(crowd.classes), "scheme": crowd.scheme.name})
