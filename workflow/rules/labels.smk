"""Votes to soft labels."""


rule labels:
    """Every label file, and the paper's Tables 1 and 2."""
    input:
        PLAN.label_files(),
        PLAN.score_labels().output,


rule estimate_labels:
    """One method on one task."""
    input:
        inputs_of(PLAN.estimate_labels),
    output:
        "results/labels/{task}/{method}.parquet",
    log:
        "results/logs/estimate_labels/{task}/{method}.log",
    wildcard_constraints:
        method=one_of([*METHODS, *PLAN.study.own_methods]),
    params:
        step=params_of(PLAN.estimate_labels),
        untracked=whereabouts,
    conda:
        ENV
    script:
        "../scripts/estimate_labels.py"


rule average_labels:
    """The mean of several methods: agg, or a subset named in extra_methods."""
    input:
        inputs_of(PLAN.average_labels),
    output:
        "results/labels/{task}/{method}.parquet",
    log:
        "results/logs/average_labels/{task}/{method}.log",
    wildcard_constraints:
        method=r"agg|[^/]+\+[^/]+",
    params:
        step=params_of(PLAN.average_labels),
    conda:
        ENV
    script:
        "../scripts/average_labels.py"


rule average_subsets:
    """Every subset of two or more methods."""
    input:
        inputs_of(PLAN.average_subsets),
    output:
        "results/labels/{task}/subsets.parquet",
    log:
        "results/logs/average_subsets/{task}.log",
    params:
        step=params_of(PLAN.average_subsets),
    conda:
        ENV
    script:
        "../scripts/average_subsets.py"
