# Frozen features, which the frozen trainer, the audit and the learning curve share.


rule encode_items:
    """Frozen features of the voted items or the test set, computed once."""
    input:
        # New votes on the same inputs remake the task's file, but must not encode again.
        data=branch(
            is_encoded,
            then=ancient("results/data/{task}/items.parquet"),
            otherwise="results/data/{task}/items.parquet",
        ),
        model=expand("results/raw/models/{name}.parquet", name=pretrained),
        scaling=branch(is_test_part, then="results/features/{task}/{model}/voted.parquet"),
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
        untracked=encoding_aids,
    script:
        "../scripts/encode_items.py"
