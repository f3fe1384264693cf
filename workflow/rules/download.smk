# Raw files and models, and the tasks made from them.


localrules:
    download_file,
    download_model,


rule download:
    """Fetch all that the study needs, so that its other jobs can run offline."""
    input:
        [f"results/raw/{name}" for spec in PLAN.tasks.values() for name in spec.downloads],
        expand("results/raw/models/{name}.parquet", name=PLAN.models),


rule download_file:
    """A pinned file, from the mirror folder or its URL."""
    output:
        "results/raw/{name}",
    log:
        "results/logs/download_file/{name}.log",
    wildcard_constraints:
        name=one_of(SOURCES),
    conda:
        ENV
    params:
        step=params_of(PLAN.download_file),
    script:
        "../scripts/download_file.py"


rule download_model:
    """Put a model in the Hugging Face cache, and record its commit."""
    output:
        "results/raw/models/{model}.parquet",
    log:
        "results/logs/download_model/{model}.log",
    conda:
        ENV
    params:
        step=params_of(PLAN.download_model),
        untracked=whereabouts,
    script:
        "../scripts/download_model.py"


rule prepare_task:
    """A task's items and votes. Test votes stand apart, so that no method can see them."""
    input:
        files=expand("results/raw/{name}", name=lambda wildcards: PLAN.tasks[wildcards.task].downloads),
    output:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        test_votes="results/data/{task}/test_votes.parquet",
    log:
        "results/logs/prepare_task/{task}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(8000),
        runtime=growing(30),
    params:
        step=params_of(PLAN.prepare_task),
        untracked=whereabouts,
    script:
        "../scripts/prepare_task.py"
