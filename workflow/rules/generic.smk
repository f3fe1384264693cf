# Any trainer that brings no rules of its own, and the last step of a model that its run's job saved.


rule train_model:
    """One run, by the trainer's own `fit`."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        model=expand("results/raw/models/{name}.parquet", name=pretrained),
        labels=expand("results/labels/{{task}}/{member}.parquet", member=members_of_method),
    output:
        "results/runs/{task}/{model}/{method}/seed-{seed}.parquet",
    log:
        "results/logs/train_model/{task}/{model}/{method}/seed-{seed}.log",
    wildcard_constraints:
        model=trained_by("generic"),
    conda:
        ENV
    threads: 4
    resources:
        mem_mb=growing(16000),
        runtime=growing(120),
        gpu=model_gpus,
    params:
        step=params_of(PLAN.train_run),
        untracked=training_aids,
    script:
        "../scripts/train_model.py"


rule keep_model:
    """Add the temperature and the card to a run's saved weights, for keep_models."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        run="results/runs/{task}/{model}/{method}/seed-{seed}.parquet",
        model=expand("results/raw/models/{name}.parquet", name=pretrained),
    output:
        "results/models/{task}/{model}/{method}/seed-{seed}/softcrowd.json",
    log:
        "results/logs/keep_model/{task}/{model}/{method}/seed-{seed}.log",
    wildcard_constraints:
        model=one_of(spec.folder() for spec in PLAN.tasks.values() if not spec.trainer.paired),
    conda:
        ENV
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.keep_model),
    script:
        "../scripts/keep_model.py"
