"""A model in words: the summary that `fit` prints, and the card in its folder."""

import textwrap
from pathlib import Path

from softcrowd.errors import quoted
from softcrowd.evaluation.metrics import CLL, F1, METRICS
from softcrowd.files import write_text
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.single import SINGLE
from softcrowd.training.description import FILE, Description

CARD = "README.md"
_ROWS = {"model": "this model", "class_shares": "class shares"}
_AGAINST = {"gold": "gold", "votes": "the votes"}
_TERMS = (
    '"Class shares" always predicts how common each class is. {} NLL is the '
    "negative log-likelihood and ECE the expected calibration error: lower is better."
)
_WIDTH = 100


def summary(model: Description) -> str:
    parts = [
        _facts(model),
        _score_table(model),
        _class_table(model),
        _wrapped(_TERMS.format(SCHEMES[model.scheme].terms)) if model.scores else "",
        _wrapped(_temperature(model)),
    ]
    return "\n\n".join(filter(None, parts))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH)


def _facts(model: Description) -> str:
    base = ""
    if model.pretrained:
        base = f", on {model.pretrained!r}" + (f" at commit {model.commit[:8]}" if model.commit else "")
    chosen = "".join(f"; {name} {value:.3g}, chosen on held-out items" for name, value in model.chosen.items())
    facts = {
        "Input": str(model.columns),
        "Scheme": model.scheme if model.scheme != SINGLE.name else "",
        "Classes": quoted(model.classes, 30),
        "Labels": f"{model.method}, from {model.votes:,} votes; {model.items:,} {SCHEMES[model.scheme].counted}",
        "Trainer": model.trainer + base + chosen,
        "Note": repr(model.note) if model.note else "",
    }
    return "\n".join(f"{name + ':':9}{fact}" for name, fact in facts.items() if fact)


def _score_table(model: Description) -> str:
    lines = []
    for scores in model.scores:
        metrics = [METRICS[name] for name in scores.model]
        title = f"{scores.items:,} held-out {SCHEMES[model.scheme].counted}, against {_AGAINST[scores.against]}"
        lines.append(f"{title:44}" + "".join(f"{metric.title:>10}" for metric in metrics))
        for row, name in _ROWS.items():
            values = getattr(scores, row)
            lines.append(f"  {name:42}" + "".join(f"{m.scale * values[m.name]:10.{m.digits}f}" for m in metrics))
    return "\n".join(lines)


def _class_table(model: Description) -> str:
    """On the larger of the two sets of held-out items."""
    scores = max(model.scores, key=lambda one: one.items, default=None)
    if not (scores and scores.by_class):
        return ""
    lines = [f"{f'By class, against {_AGAINST[scores.against]}':44}{F1.title:>10}{CLL.title:>10}"]
    for name, values in scores.by_class.items():
        cells = [f"{m.scale * values[m.name]:.{m.digits}f}" if m.name in values else "-" for m in (F1, CLL)]
        lines.append(f"  {quoted([name]):42}" + "".join(f"{cell:>10}" for cell in cells))
    return "\n".join(lines)


def _temperature(model: Description) -> str:
    if model.calibrated_on is None:
        return "The model is not calibrated: its temperature is 1."
    start = f"The temperature, {model.temperature:.3g}, was fitted on held-out predictions against"
    if model.calibrated_on == "gold":
        return f"{start} the gold of {model.scores[0].items:,} {SCHEMES[model.scheme].counted}."
    return (
        f"{start} the votes, as there is no gold. So a confidence is the chance of matching the annotators' label. "
        "If they often err, the model is right more often than it says, which some gold would correct."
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
    return f"""# A classifier made by softcrowd

{textwrap.indent(facts, "    ")}

## Use

    softcrowd predict THIS_FOLDER items.csv --out predictions.csv

Or, in Python, `softcrowd.load(THIS_FOLDER).predict_proba(items)`.

## Limits

- The folder can be moved. It holds {needs}.
- The scores are for items like those that it learnt from. They flatter it a little, as they also set its temperature.
- It has learnt its annotators' judgement, with any bias that they share.
"""
