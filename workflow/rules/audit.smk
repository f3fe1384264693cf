"""Whom to distrust, what to relabel, and how much more to collect."""


rule predict_held_out:
    """Cross-validated probabilities from heads trained on the majority, for CROWDLAB."""
    input:
        inputs_of(PLAN.predict_held_out),
    output:
        "results/features/{task}/{model}/held_out.parquet",
    log:
        "results/logs/predict_held_out/{task}/{model}.log",
    params:
        step=params_of(PLAN.predict_held_out),
    conda:
        ENV
    script:
        "../scripts/predict_held_out.py"


rule audit_task:
    """One task's annotators and items."""
    input:
        inputs_of(PLAN.audit_task),
    output:
        report("results/audit/{task}/report.html", caption=CAPTION, category="{task}"),
        expand("results/audit/{{task}}/{name}.csv", name=["items", "annotators", "confusion"]),
    log:
        "results/logs/audit_task/{task}.log",
    params:
        step=params_of(PLAN.audit_task),
        caption="Which annotators to distrust, and which items to relabel.",
    conda:
        ENV
    script:
        "../scripts/audit_task.py"


rule train_curve:
    """Heads on 10% to 100% of the training data."""
    input:
        inputs_of(PLAN.train_curve),
    output:
        "results/learning_curve/{task}/points.parquet",
    log:
        "results/logs/train_curve/{task}.log",
    params:
        step=params_of(PLAN.train_curve),
    conda:
        ENV
    script:
        "../scripts/train_curve.py"


rule fit_curve:
    """The power law, and the size that the target accuracy needs."""
    input:
        inputs_of(PLAN.fit_curve),
    output:
        fit="results/learning_curve/{task}/fit.parquet",
        png=report("results/learning_curve/{task}/curve.png", caption=CAPTION, category="{task}"),
        pdf="results/learning_curve/{task}/curve.pdf",
    log:
        "results/logs/fit_curve/{task}.log",
    params:
        step=params_of(PLAN.fit_curve),
        caption="Test error by the amount of training data.",
    conda:
        ENV
    script:
        "../scripts/fit_curve.py"
