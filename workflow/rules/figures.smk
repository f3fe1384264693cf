# What a study publishes.


rule score_labels:
    """Tables 1 and 2."""
    input:
        inputs_of(PLAN.score_labels),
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
        inputs_of(PLAN.write_table),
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
        inputs_of(PLAN.draw_figure),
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
        inputs_of(PLAN.record_provenance),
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
        inputs_of(PLAN.write_report),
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
        caption="Which method to train on, for each task.",
    script:
        "../scripts/write_report.py"
