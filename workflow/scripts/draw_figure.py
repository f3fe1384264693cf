from softcrowd.reporting.captions import subject
from softcrowd.reporting.figure_files import save
from softcrowd.reporting.figures import DRAW
from softcrowd.study.job import Job
from softcrowd.tables import read_about, read_table

with Job(snakemake) as job:
    title = subject(job.settings["subject"], read_about(job.input["data"])["note"])
    figure = DRAW[job.wildcards.figure](read_table(job.input["table"][0]), title)
    save(figure, job.output["png"], job.output["pdf"], job.settings["dpi"])
