# What a study publishes.


rule score_labels:
    """Tables 1 and 2."""
    input:
        data=expand("results/data/{task}/items.parquet", task=PLAN.tasks),
        labels=expand("results/labels/{task}/{method}.parquet", task=PLAN.tasks, method=PLAN.study.main_methods),
    output:
        parquet="results/tables/label_quality.parquet",
        md=report("results/tables/label_quality.md", caption=CAPTION, category="Tables"),
        tex="results/tables/label_quality.tex",
    log:
        "results/logs/score_labels.log",
    conda:
        ENV
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        step=params_of(PLAN.score_labels),
        caption=TABLES["label_quality"],
    script:
        "../scripts/score_labels.py"


rule write_table:
    """One table over all tasks."""
    input:
        data=expand("results/data/{task}/items.parquet", task=PLAN.tasks),
        parts=expand("results/evaluation/{folder}/{part}.parquet", folder=TASK_FOLDERS, part=part_of_table),
    output:
        parquet="results/tables/{table}.parquet",
        md=report("results/tables/{table}.md", caption=CAPTION, category="Tables"),
        tex="results/tables/{table}.tex",
    log:
        "results/logs/write_table/{table}.log",
    wildcard_constraints:
        table=one_of(name for name in TABLES if name != "label_quality"),
    conda:
        ENV
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        step=params_of(PLAN.write_table),
        caption=lambda wildcards: TABLES[wildcards.table],
    script:
        "../scripts/write_table.py"


rule draw_figure:
    """One figure of one task."""
    input:
        data="results/data/{task}/items.parquet",
        table=expand("results/evaluation/{{task}}/{model}/{table}.parquet", model=own_folder, table=table_of_figure),
    output:
        png=report("results/figures/{task}/{figure}.png", caption=CAPTION, category="{task}"),
        pdf="results/figures/{task}/{figure}.pdf",
    log:
        "results/logs/draw_figure/{task}/{figure}.log",
    wildcard_constraints:
        figure=one_of(FIGURES),
    conda:
        ENV
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        step=params_of(PLAN.draw_figure),
        caption=lambda wildcards: FIGURES[wildcards.figure].caption,
    script:
        "../scripts/draw_figure.py"


rule record_provenance:
    """The resolved settings, package versions, data checksums and model revisions."""
    input:
        data=expand("results/data/{task}/items.parquet", task=PLAN.tasks),
        models=expand("results/raw/models/{name}.parquet", name=PLAN.models),
        runs=[step.output for task in PLAN.tasks for seed in SEEDS for step in PLAN.trained(task, seed)],
    output:
        report("results/provenance.json", caption=CAPTION, category="Provenance"),
    log:
        "results/logs/record_provenance.log",
    conda:
        ENV
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        step=params_of(PLAN.record_provenance),
        caption="The settings, package versions, data checksums and model revisions behind these results.",
    script:
        "../scripts/record_provenance.py"


rule write_report:
    """The verdict, with the figures, in one page."""
    input:
        data=expand("results/data/{task}/items.parquet", task=PLAN.tasks),
        votes=expand("results/data/{task}/votes.parquet", task=PLAN.tasks),
        tables=expand("results/tables/{name}.parquet", name=PLAN.reported()),
        files=[f"results/figures/{task}/{name}.png" for task in PLAN.tasks for name in PLAN.figures(task)],
    output:
        report("results/report.html", caption=CAPTION, category="Verdict"),
    log:
        "results/logs/write_report.log",
    conda:
        ENV
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        step=params_of(PLAN.write_report),
        untracked=report_aids,
        caption="Which method to train on, for each task.",
    script:
        "../scripts/write_report.py"
