"""A model in words: the summary that `fit` prints, and the card in its folder."""

import textwrap
from collections.abc import Collection, Mapping
from pathlib import Path

from softcrowd.errors import quoted
from softcrowd.evaluation.by_class import ByClass
from softcrowd.evaluation.metrics import CLL, METRICS
from softcrowd.files import write_text
from softcrowd.question import TRUTH
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.single import SINGLE
from softcrowd.training.description import FILE, GIVEN, Description

CARD = "README.md"
_AGAINST = {"gold": "gold", "votes": "the votes", "labels": "the given labels"}
_BLIND = '"Class shares" always predicts how common each class is.'
_TERMS = {
    "nll": "NLL is the negative log-likelihood and ECE the expected calibration error: lower is better.",
    "cross_entropy": "CE is the cross-entropy of each item's soft label: lower is better. The other figures go by its "
    "top class.",
}
# Each figure's title, scale and format.
_FIGURES = {metric.name: (metric.title, metric.scale, f".{metric.digits}f") for metric in METRICS.values()} | {
    "cross_entropy": ("CE", 1, ".3f"),
    "rmse": ("RMSE", 1, ".3f"),
    "precision": ("Precision", 100, ".2f"),
    "recall": ("Recall", 100, ".2f"),
    "support": ("Count", 1, ",.0f"),
}
_WIDTH, _TITLE = 100, 50


def summary(model: Description) -> str:
    parts = [_facts(model), _comparison(model), _score_table(model), _class_table(model)]
    return "\n\n".join(filter(None, [*parts, _wrapped(_terms(model)), _wrapped(_temperature(model))]))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH)


def _facts(model: Description) -> str:
    bases = ["character n-grams"] * model.ngrams
    if model.pretrained:
        bases.append(repr(model.pretrained) + (f" at commit {model.commit[:8]}" if model.commit else ""))
    chosen = " and ".join(f"{name} {value:.3g}" for name, value in model.chosen.items())
    source = model.method + (f", from {model.votes:,} votes" if model.method != GIVEN else "")
    facts = {
        "Input": str(model.columns),
        "Scheme": model.scheme if model.scheme != SINGLE.name else "",
        "Target": model.target if model.target != TRUTH else "",
        "Classes": quoted(model.classes, 30),
        "Labels": f"{source}; {model.items:,} {SCHEMES[model.scheme].counted}",
        "Trainer": model.trainer + f", on {' and '.join(bases)}" * bool(bases),
        "Chosen": f"{chosen}, on held-out items" * bool(chosen),
        "Note": repr(model.note) if model.note else "",
    }
    return "\n".join(f"{name + ':':9}{fact}" for name, fact in facts.items() if fact)


def _table(title: str, rows: Mapping[str, Mapping[str, float]], names: Collection[str]) -> str:
    lines = [f"{title:{_TITLE}}" + "".join(f"{_FIGURES[name][0]:>10}" for name in names)]
    for label, row in rows.items():
        cells = [format(_FIGURES[name][1] * row[name], _FIGURES[name][2]) if name in row else "-" for name in names]
        lines.append(f"  {label:{_TITLE - 2}}" + "".join(f" {cell:>9}" for cell in cells))
    return "\n".join(lines)


def _comparison(model: Description) -> str:
    if not model.compared:
        return ""
    width, best = max(_TITLE - 2, *map(len, model.compared)), min(model.compared, key=model.compared.__getitem__)
    rows = (f"  {name:{width}}{loss:10.3f}" + "  kept" * (name == best) for name, loss in model.compared.items())
    return "\n".join([f"{'Features tried, by held-out loss':{width + 2}}{'Loss':>10}", *rows])


def _score_table(model: Description) -> str:
    scheme = SCHEMES[model.scheme]
    return "\n".join(
        _table(
            f"{scores.items:,} held-out {scheme.counted}, against {_AGAINST[scores.against]}",
            {"this model": scores.model, "class shares" if scheme.has_classes else "the mean": scores.class_shares},
            scores.model,
        )
        for scores in model.scores
    )


def _class_table(model: Description) -> str:
    """On the larger of the two sets of held-out items."""
    scores = max(model.scores, key=lambda one: one.items, default=None)
    if not (scores and scores.by_class):
        return ""
    order = [name for name in (*ByClass._fields, CLL.name) if any(name in row for row in scores.by_class.values())]
    rows = {quoted([name]): row for name, row in scores.by_class.items()}
    return _table(f"By class, against {_AGAINST[scores.against]}", rows, order)


def _terms(model: Description) -> str:
    scheme, shown = SCHEMES[model.scheme], {name for scores in model.scores for name in scores.model}
    terms = [*[_BLIND] * scheme.has_classes, scheme.terms, *(text for name, text in _TERMS.items() if name in shown)]
    return " ".join(terms) if shown else ""


def _temperature(model: Description) -> str:
    if not SCHEMES[model.scheme].has_classes:
        return f"Each prediction has an sd of {model.sd:.4g}: the RMSE of the held-out items."
    if model.calibrated_on is None:
        return "The model is not calibrated: its temperature is 1."
    value = f"{model.temperature * model.folded_temperature:.3g}"
    folded = ", which is folded into the head" * (model.folded_temperature != 1)
    start = f"The temperature, {value}{folded}, was fitted on held-out predictions against"
    if model.calibrated_on == "gold":
        return f"{start} the gold of {model.scores[0].items:,} {SCHEMES[model.scheme].counted}."
    if model.method == GIVEN:
        return f"{start} the given labels. So the model is as well calibrated as they are."
    if model.is_soft:
        return f"{start} the votes. So a probability is the chance that another annotator gives that answer."
    reason = "" if model.scores[0].against == "gold" else ", as there is no gold"
    return (
        f"{start} the votes{reason}. So a confidence is the chance of matching the annotators' label. "
        "If they often err, the model is right more often than it says, which gold on a random sample would correct."
    )


def write_description(folder: Path, model: Description) -> None:
    """The card first: the description marks the folder as whole."""
    files = sorted(path.name for path in folder.iterdir() if path.name not in (FILE, CARD) and path.name[0] != ".")
    model = model.model_copy(update={"files": files})
    write_text(folder / CARD, _card(model, "config.json" in files))
    write_text(folder / FILE, model.model_dump_json(indent=2) + "\n")


def _card(model: Description, has_weights: bool) -> str:
    if model.unavailable:
        return f"# No model\n\nThis folder holds no model: {model.unavailable}\n"
    # Users' text stands only in indented blocks, where Markdown shows it as it is.
    facts = "\n\n".join([summary(model), *map(_wrapped, model.caveats)])
    needs = "all that it needs"
    if model.commit and not has_weights:
        needs += " but the pretrained model, which comes from Hugging Face at the commit named above"
    return f"""# A model made by softcrowd

{textwrap.indent(facts, "    ")}

## Use

    softcrowd predict THIS_FOLDER items.csv --out predictions.csv

Or, in Python, `softcrowd.load(THIS_FOLDER).predict_proba(items)`.

## Limits

- The folder can be moved. It holds {needs}.
- The scores are for items like those that it learnt from. They flatter it a little, as they also set its temperature.
- It has learnt its annotators' judgement, with any bias that they share.
"""
