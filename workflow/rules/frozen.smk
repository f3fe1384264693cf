# The frozen trainer: linear heads on the features of features.smk.


rule train_heads:
    """The linear heads of all methods and subsets of one seed."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        features="results/features/{task}/{model}/voted.parquet",
        labels=expand("results/labels/{{task}}/{member}.parquet", member=members_of_seed),
    output:
        "results/runs/{task}/{model}/seed-{seed}.parquet",
    log:
        "results/logs/train_heads/{task}/{model}/seed-{seed}.log",
    wildcard_constraints:
        model=trained_by("frozen"),
    conda:
        ENV
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.train_seed),
    script:
        "../scripts/train_heads.py"


rule keep_head:
    """One head as a calibrated model, for keep_models."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        runs="results/runs/{task}/{model}/seed-{seed}.parquet",
        features="results/features/{task}/{model}/voted.parquet",
        model=expand("results/raw/models/{name}.parquet", name=pretrained),
    output:
        "results/models/{task}/{model}/{method}/seed-{seed}/softcrowd.json",
    log:
        "results/logs/keep_head/{task}/{model}/{method}/seed-{seed}.log",
    wildcard_constraints:
        model=trained_by("frozen"),
    conda:
        ENV
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.keep_model),
    script:
        "../scripts/keep_head.py"
