import pandas as pd

from softcrowd.evaluation.metrics import RUN_SCORES, further_scores
from softcrowd.evaluation.summaries import performance, significance, subset_curve
from softcrowd.labels.averages import members
from softcrowd.study.job import Job
from softcrowd.tables import read_table, write_table

with Job(snakemake) as job:
    methods, main, alpha = (job.settings[name] for name in ("methods", "main_methods", "alpha"))
    runs = pd.concat(map(read_table, job.input["scores"])).sort_values(["method", "seed"])
    runs["n_methods"] = [0 if name == "majority" else len(members(name, methods)) for name in runs["method"]]
    tables = {
        "runs": runs[["method", "n_methods", "seed", "status", *RUN_SCORES, "epoch", *further_scores(runs)]],
        "performance": performance(runs, main),
        "significance": significance(runs, main, [*methods, "agg"], alpha=alpha, paired=job.settings["paired"]),
        "subsets": subset_curve(runs, methods, job.settings["subset_seeds"], alpha=alpha),
    }
    for name, table in tables.items():
        write_table(job.output[name], table, job.about)
