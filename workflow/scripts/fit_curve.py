import pandas as pd

from softcrowd.curation.learning_curve import fit_curve
from softcrowd.reporting.captions import subject
from softcrowd.reporting.curve_figure import draw_curve, outlook
from softcrowd.reporting.figure_files import save
from softcrowd.study.job import Job
from softcrowd.tables import read_about, read_table, write_table

with Job(snakemake) as job:
    points = read_table(job.input["points"])
    sizes, errors = (points.pivot(index="repeat", columns="step", values=name).to_numpy() for name in ("size", "error"))
    curve = fit_curve(sizes, errors, job.settings["target"])
    job.say(outlook(curve))
    write_table(job.output["fit"], pd.DataFrame([vars(curve)]).assign(summary=outlook(curve)), job.about)
    title = subject(job.settings["subject"], read_about(job.input["data"])["note"])
    save(draw_curve(points, curve, title), job.output["png"], job.output["pdf"], job.settings["dpi"])
