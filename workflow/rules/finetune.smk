# The fine-tuning trainer: the paper's protocol, a job a run.


rule preprocess_items:
    """Tokenise or decode once for all fine-tuned runs of a task."""
    input:
        data="results/data/{task}/items.parquet",
        model=expand("results/raw/models/{name}.parquet", name=pretrained),
    output:
        "results/inputs/{task}/{model}/{part}.parquet",
    log:
        "results/logs/preprocess_items/{task}/{model}/{part}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        step=params_of(PLAN.preprocess_items),
    script:
        "../scripts/preprocess_items.py"


rule finetune_model:
    """One run by the paper's protocol."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        voted="results/inputs/{task}/{model}/voted.parquet",
        test="results/inputs/{task}/{model}/test.parquet",
        model=expand("results/raw/models/{name}.parquet", name=pretrained),
        labels=expand("results/labels/{{task}}/{member}.parquet", member=members_of_method),
    output:
        "results/runs/{task}/{model}/{method}/seed-{seed}.parquet",
    log:
        "results/logs/finetune_model/{task}/{model}/{method}/seed-{seed}.log",
    wildcard_constraints:
        model=trained_by("finetune"),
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
        "../scripts/finetune_model.py"
