from softcrowd.datasets.task import Items
from softcrowd.study.fitting import raw_features
from softcrowd.study.job import Job
from softcrowd.tables import read_about, write_matrix
from softcrowd.training.scaling import fit_scaling, scaled

with Job(snakemake) as job:
    items, is_test = Items(job.input["data"]), job.wildcards.part == "test"
    features = raw_features(job, items, items.test if is_test else items.voted)
    scaling = read_about(job.input["scaling"])["scaling"] if is_test else fit_scaling(features)
    write_matrix(job.output[0], scaled(features, **scaling), {**job.about, "scaling": scaling})
