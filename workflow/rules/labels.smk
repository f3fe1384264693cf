# Votes to soft labels.

from softcrowd.labels.registry import needs_features

WITH_CHOICES = [task for task, spec in PLAN.tasks.items() if spec.scheme.picks_one]
WITH_FEATURES = set(filter(needs_features, METHODS)) - set(PLAN.study.own_methods)


rule labels:
    """Every label file, and the paper's Tables 1 and 2."""
    input:
        PLAN.label_files(),
        "results/tables/label_quality.parquet",


rule estimate_labels:
    """One method on one task."""
    input:
        votes="results/data/{task}/votes.parquet",
    output:
        "results/labels/{task}/{method}.parquet",
    log:
        "results/logs/estimate_labels/{task}/{method}.log",
    wildcard_constraints:
        task=one_of(WITH_CHOICES),
        method=one_of(sorted({*METHODS, *PLAN.study.own_methods} - WITH_MODEL - WITH_FEATURES)),
    conda:
        ENV
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        step=params_of(PLAN.estimate_labels),
        untracked=whereabouts,
    script:
        "../scripts/estimate_labels.py"


# These wait for a model that waits for the majority, so a cluster must not batch them with the others.
use rule estimate_labels as estimate_labels_with_model with:
    input:
        votes="results/data/{task}/votes.parquet",
        probs=expand("results/features/{{task}}/{model}/held_out.parquet", model=frozen_folder),
    wildcard_constraints:
        method=one_of(sorted(WITH_MODEL)),


# These read the features of the voted items, and never the test set's.
use rule estimate_labels as estimate_labels_with_features with:
    input:
        votes="results/data/{task}/votes.parquet",
        data="results/data/{task}/items.parquet",
        features=expand("results/features/{{task}}/{model}/voted.parquet", model=frozen_folder),
    wildcard_constraints:
        method=one_of(sorted(WITH_FEATURES)),
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),


# Ticks and spans are read from the task, as spans need their words.
use rule estimate_labels as estimate_answers with:
    input:
        votes="results/data/{task}/votes.parquet",
        data="results/data/{task}/items.parquet",
    log:
        "results/logs/estimate_answers/{task}/{method}.log",
    wildcard_constraints:
        task=one_of(task for task in PLAN.tasks if task not in WITH_CHOICES),
        method=one_of(METHODS),
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),


rule average_labels:
    """The mean of several methods: agg, or a subset named in extra_methods."""
    input:
        labels=expand("results/labels/{{task}}/{member}.parquet", member=members_of_method),
    output:
        "results/labels/{task}/{method}.parquet",
    log:
        "results/logs/average_labels/{task}/{method}.log",
    wildcard_constraints:
        method=r"agg|[^/]+\+[^/]+",
    conda:
        ENV
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        step=params_of(PLAN.average_labels),
    script:
        "../scripts/average_labels.py"


rule average_subsets:
    """Every subset of two or more methods."""
    input:
        labels=expand("results/labels/{{task}}/{member}.parquet", member=sorted(PLAN.study.methods)),
    output:
        "results/labels/{task}/subsets.parquet",
    log:
        "results/logs/average_subsets/{task}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.average_subsets),
    script:
        "../scripts/average_subsets.py"
