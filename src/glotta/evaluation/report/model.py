"""The sections on a model itself: each stage of its training, and its shape."""

from typing import Any

from glotta.evaluation.report import charts
from glotta.evaluation.report.html import Html, section, table
from glotta.models.base import Model

_STAGE_COLUMNS = {
    "examples": "Examples",
    "steps": "Steps",
    "epochs": "Passes over the data",
    "seconds": "Seconds",
    "valid_accuracy": "Validation accuracy, %",
    "valid_loss": "Validation loss",
    "interrupted": "Stopped early",
}
_FACTS = {
    "languages": "Languages",
    "weights": "Weights",
    "cell": "Recurrent cell",
    "width": "Units in a layer",
    "encoder_depth": "Encoder layers",
    "depth": "Decoder layers",
    "members": "Networks",
    "target_vocabulary": "Tokens in its vocabulary",
    "lexicon_entries": "Training pairs that it keeps",
    "features": "Features",
    "questions": "Taught questions",
    "answers": "Taught answers",
    "fallback": "Where it does not know, it says",
}


def training_section(record: dict[str, Any]) -> Html | None:
    stages = _stages(record)
    keys = [key for key in _STAGE_COLUMNS if any(stage.get(key) for stage in stages)]
    if not keys:
        return None
    rows = [(n, *(stage.get(key, "") for key in keys)) for n, stage in enumerate(stages, 1)]
    parts = [table(["Stage", *(_STAGE_COLUMNS[key] for key in keys)], rows)]
    note = "Each stage went on from the one before. " * (len(stages) > 1) + (
        "Validation is on examples that were held out, if there were enough. Loss measures how "
        "surprised the model is by the right answer: lower is better."
    )
    history = record.get("history", ())
    series = {
        label: points
        for label, name in (("validation", "valid_loss"), ("training", "train_loss"))
        if (points := [(e["step"], e[name]) for e in history if e.get(name) is not None])
    }
    if series:
        note += (
            " The chart is of the last stage. Its training loss is measured with dropout, and "
            "perhaps on a sample of the vocabulary, so compare the curves' shapes, not heights."
        )
        parts.append(charts.curves("step", "loss, nats for each token", series))
    return section("Training", note, *parts)


def _stages(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The oldest first. A network lists its earlier stages, and a classifier nests them."""
    nested = record.get("started_from")
    earlier = _stages(nested) if isinstance(nested, dict) else []
    return [*earlier, *record.get("earlier_stages", {}).values(), record]


def model_section(model: Model) -> Html:
    info = model.info()
    facts = info | info.get("architecture", {})
    rows = [("Kind", model.kind), ("Size", f"{info['bytes'] / 1e6:.2f} MB")]
    rows += [("Labels", f"{len(info['labels']):,}")] if "labels" in info else []
    rows += [(name, facts[key]) for key, name in _FACTS.items() if facts.get(key)]
    note = "glotta info lists all its settings."
    if len(getattr(model, "members", ())) > 1:
        note = f"This and the training are those of the ensemble's first model. {note}"
    return section("Model", note, table([], rows))
