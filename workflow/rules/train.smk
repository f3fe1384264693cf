# The two trainers.


rule encode_items:
    """Frozen features of the voted items or the test set, computed once."""
    input:
        inputs_of(PLAN.encode_items),
    output:
        "results/features/{task}/{model}/{part}.parquet",
    log:
        "results/logs/encode_items/{task}/{model}/{part}.log",
    priority: 1  # all else waits for it
    conda:
        ENV
    threads: encoding_threads
    resources:
        mem_mb=growing(8000),
        runtime=growing(120),
        gpu=model_gpus,
    params:
        step=params_of(PLAN.encode_items),
        untracked=hardware,
    script:
        "../scripts/encode_items.py"


rule train_heads:
    """The linear heads of all methods and subsets of one seed."""
    input:
        inputs_of(PLAN.train_heads),
    output:
        "results/runs/{task}/{model}/seed-{seed}.parquet",
    log:
        "results/logs/train_heads/{task}/{model}/seed-{seed}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.train_heads),
    script:
        "../scripts/train_heads.py"


rule preprocess_items:
    """Tokenise or decode once for all fine-tuned runs of a task."""
    input:
        inputs_of(PLAN.preprocess_items),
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
        inputs_of(PLAN.finetune_model),
    output:
        "results/runs/{task}/{model}/{method}/seed-{seed}.parquet",
    log:
        "results/logs/finetune_model/{task}/{model}/{method}/seed-{seed}.log",
    conda:
        ENV
    threads: 4
    resources:
        mem_mb=growing(16000),
        runtime=growing(120),
        gpu=model_gpus,
    params:
        step=params_of(PLAN.finetune_model),
        untracked=hardware,
    script:
        "../scripts/finetune_model.py"
