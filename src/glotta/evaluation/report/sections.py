"""What a report shows for each kind of model."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from glotta.evaluation.report import charts
from glotta.evaluation.report.html import Html, grid, section, table
from glotta.models.base import Model

_ROWS = 20
_GRID_LABELS = 25


def all_for(model: Model, scores: Any, data_lines: list[str]) -> Iterator[Html]:
    yield section("Scores", " ".join(data_lines), _facts(scores.summary()))
    if history := model.file.record.get("history"):
        yield _training(history)
    if model.kind == "translator":
        from glotta.evaluation.report import translator

        yield from translator.sections(model, scores)  # type: ignore[arg-type]
    elif model.kind == "chatbot":
        yield from _replies(scores)
    elif hasattr(scores, "confusions"):
        yield from _confusions(scores)
    info = model.info()
    facts = info | info.get("architecture", {}) | info["training"]
    yield section("Model", "Its size, shape and training.", _facts(facts))


def _facts(fields: dict[str, Any]) -> Html:
    plain = (item for item in fields.items() if not isinstance(item[1], dict | list))
    return table([], ((name.replace("_", " "), value) for name, value in plain))


def _training(history: list[dict[str, Any]]) -> Html:
    series = {
        label: points
        for label, name in (("validation", "valid_loss"), ("training", "train_loss"))
        if (points := [(e["step"], e[name]) for e in history if e.get(name) is not None])
    }
    note = "The loss in nats. Training loss includes dropout and any sampling of the softmax."
    return section("Training", note, charts.curves("step", "loss", series))


def _replies(scores: Any) -> Iterator[Html]:
    pairs = zip(scores.examples[:_ROWS], scores.outputs, strict=False)
    rows = [(turns[-1], true, output) for (turns, true), output in pairs]
    yield section("Replies", "A random sample.", table(["Last turn", "True reply", "Reply"], rows))
    common = Counter(scores.outputs).most_common(_ROWS // 2)
    yield section(
        "Commonest replies", "Stock phrases show here.", table(["Reply", "Times"], common)
    )


def _confusions(scores: Any) -> Iterator[Html]:
    counts: Counter[tuple[str, str]] = scores.confusions
    mistakes = scores.mistakes(_ROWS)
    ranked = [label for pair in [*mistakes, *counts] for label in pair[:2]]
    labels = sorted(list(dict.fromkeys(ranked))[:_GRID_LABELS])
    values = [[counts[true, given] for given in labels] for true in labels]
    yield section(
        "Confusions",
        f"True labels (down) against answers (across), for up to {_GRID_LABELS} labels: the most "
        "confused.",
        grid(labels, labels, values, counts=True),
        table(["True label", "Answer", "Times"], mistakes),
    )
