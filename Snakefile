# From annotators' votes to the paper's figures and tables: `snakemake --cores 8 results/figures`.

from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config.yaml"


report: "workflow/report/study.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/labels.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/audit.smk"


rule all:
    default_target: True
    input:
        TARGETS["results/figures"],


# A rule can be asked for by its name, so these make a folder a target while each file in it stays a job
# of its own. A directory() output would clash with those files.
for folder, files in TARGETS.items():
    for spelling in (folder, f"{folder}/", f"./{folder}", f"./{folder}/"):

        rule:
            name:
                spelling
            input:
                files,
