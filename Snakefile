# From annotators' votes to the paper's figures and tables: `snakemake --cores 8 results/figures`.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/workarounds.smk"


configfile: checked(f"{workflow.basedir}/config.yaml")


report: "workflow/report/study.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/labels.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/audit.smk"


for trainer_rules in TRAINER_RULES:

    include: f"workflow/rules/{trainer_rules}.smk"


rule all:
    default_target: True
    input:
        TARGETS["results/figures"],


for folder, files in TARGETS.items():
    for spelling in spellings(folder):

        rule:
            name:
                spelling
            input:
                files,
