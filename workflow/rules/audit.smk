# Whom to distrust, what to relabel, and how much more to collect.

SINGLE_CHOICE = [task for task, spec in PLAN.tasks.items() if spec.scheme.name == "single"]
AUDIT_TABLES = ["items", "annotators", "confusion", "annotator_classes", "class_agreement", "pair_agreement"]


rule predict_held_out:
    """Cross-validated probabilities from heads trained on the majority, for CROWDLAB."""
    input:
        data="results/data/{task}/items.parquet",
        features="results/features/{task}/{model}/voted.parquet",
        labels="results/labels/{task}/majority.parquet",
    output:
        "results/features/{task}/{model}/held_out.parquet",
    log:
        "results/logs/predict_held_out/{task}/{model}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(3000),
        runtime=growing(15),
    params:
        step=params_of(PLAN.predict_held_out),
    script:
        "../scripts/predict_held_out.py"


rule audit_task:
    """One task's annotators and items."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        probs=expand("results/features/{{task}}/{model}/held_out.parquet", model=frozen_folder),
    output:
        report("results/audit/{task}/report.html", caption=CAPTION, category="{task}"),
        expand("results/audit/{{task}}/{name}.csv", name=AUDIT_TABLES),
    log:
        "results/logs/audit_task/{task}.log",
    wildcard_constraints:
        task=one_of(SINGLE_CHOICE),
    conda:
        ENV
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        step=params_of(PLAN.audit_task),
        caption="Which annotators to distrust, and which items to relabel.",
    script:
        "../scripts/audit_task.py"


# The same for a scale, ticks or spans, from the votes alone.
use rule audit_task as audit_answers with:
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
    output:
        report("results/audit/{task}/report.html", caption=CAPTION, category="{task}"),
        expand("results/audit/{{task}}/{name}.csv", name=["items", "annotators"]),
    wildcard_constraints:
        task=one_of(task for task in PLAN.tasks if task not in SINGLE_CHOICE),


rule train_curve:
    """Heads on 10% to 100% of the training data."""
    input:
        data="results/data/{task}/items.parquet",
        votes="results/data/{task}/votes.parquet",
        test_votes="results/data/{task}/test_votes.parquet",
        features=expand("results/features/{{task}}/{model}/{part}.parquet", model=frozen_folder, part=["voted", "test"]),
        labels=expand("results/labels/{{task}}/{method}.parquet", method=PLAN.study.learning_curve.method),
    output:
        "results/learning_curve/{task}/points.parquet",
    log:
        "results/logs/train_curve/{task}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        step=params_of(PLAN.train_curve),
    script:
        "../scripts/train_curve.py"


rule fit_curve:
    """The power law, and the size that the target accuracy needs."""
    input:
        data="results/data/{task}/items.parquet",
        points="results/learning_curve/{task}/points.parquet",
    output:
        fit="results/learning_curve/{task}/fit.parquet",
        png=report("results/learning_curve/{task}/curve.png", caption=CAPTION, category="{task}"),
        pdf="results/learning_curve/{task}/curve.pdf",
    log:
        "results/logs/fit_curve/{task}.log",
    conda:
        ENV
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        step=params_of(PLAN.fit_curve),
        caption="Test error by the amount of training data.",
    script:
        "../scripts/fit_curve.py"
