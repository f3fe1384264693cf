# Logits to scores. Nothing here trains.


rule score_runs:
    """F1 and CLL of every run of one seed."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        test_votes="results/data/{task}/test_votes.parquet",
        runs=branch(
            is_paired,
            then=["results/runs/{task}/{model}/seed-{seed}.parquet"],
            otherwise=expand("results/runs/{{task}}/{{model}}/{method}/seed-{{seed}}.parquet", method=runs_of_seed),
        ),
        features=branch(stores_heads, then="results/features/{task}/{model}/test.parquet"),
    output:
        "results/evaluation/{task}/{model}/seed-{seed}.parquet",
    log:
        "results/logs/score_runs/{task}/{model}/seed-{seed}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.score_runs),
    script:
        "../scripts/score_runs.py"


use rule score_runs as score_run with:
    # On request only: one fine-tuned run and its scores, without the rest of its seed.
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        test_votes="results/data/{task}/test_votes.parquet",
        runs=branch(
            is_paired,
            then=["results/runs/{task}/{model}/seed-{seed}.parquet"],
            otherwise=["results/runs/{task}/{model}/{method}/seed-{seed}.parquet"],
        ),
        features=branch(stores_heads, then="results/features/{task}/{model}/test.parquet"),
    output:
        "results/evaluation/{task}/{model}/{method}/seed-{seed}.parquet",
    log:
        "results/logs/score_run/{task}/{model}/{method}/seed-{seed}.log",
    params:
        step=params_of(PLAN.score_run),


rule measure_calibration:
    """Reliability bins and TVD of each method's mean logits."""
    input:
        data="results/data/{task}/items.parquet",
        test_votes="results/data/{task}/test_votes.parquet",
        runs=branch(
            is_paired,
            then=expand("results/runs/{{task}}/{{model}}/seed-{seed}.parquet", seed=SEEDS),
            otherwise=expand("results/runs/{{task}}/{{model}}/{method}/seed-{seed}.parquet", seed=SEEDS, method=MAIN),
        ),
        features=branch(stores_heads, then="results/features/{task}/{model}/test.parquet"),
    output:
        "results/evaluation/{task}/{model}/calibration.parquet",
    log:
        "results/logs/measure_calibration/{task}/{model}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(4000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.measure_calibration),
    script:
        "../scripts/measure_calibration.py"


rule summarise_task:
    """Means, significance tests and the subset curve."""
    input:
        scores=expand("results/evaluation/{{task}}/{{model}}/seed-{seed}.parquet", seed=SEEDS),
    output:
        runs="results/evaluation/{task}/{model}/runs.parquet",
        performance="results/evaluation/{task}/{model}/performance.parquet",
        significance="results/evaluation/{task}/{model}/significance.parquet",
        subsets="results/evaluation/{task}/{model}/subsets.parquet",
    log:
        "results/logs/summarise_task/{task}/{model}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        step=params_of(PLAN.summarise_task),
    script:
        "../scripts/summarise_task.py"


rule compare_methods:
    """Each method against the baseline and the class shares, by a paired bootstrap."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        test_votes="results/data/{task}/test_votes.parquet",
        runs=branch(
            is_paired,
            then=expand("results/runs/{{task}}/{{model}}/seed-{seed}.parquet", seed=SEEDS),
            otherwise=expand("results/runs/{{task}}/{{model}}/{method}/seed-{seed}.parquet", seed=SEEDS, method=MAIN),
        ),
        features=branch(stores_heads, then="results/features/{task}/{model}/test.parquet"),
    output:
        verdict="results/evaluation/{task}/{model}/verdict.parquet",
        class_shares="results/evaluation/{task}/{model}/class_shares.parquet",
    log:
        "results/logs/compare_methods/{task}/{model}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(4000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.compare_methods),
    script:
        "../scripts/compare_methods.py"
