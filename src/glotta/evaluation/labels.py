"""Scores by label, for one label a text and for several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from glotta.text.display import printable


@dataclass(frozen=True)
class LabelScore:
    """Scores from 0 to 100, and the number of examples that have the label."""

    precision: float
    recall: float
    f1: float
    examples: int

    @classmethod
    def of(cls, right: int, given: int, examples: int) -> Self:
        f1 = 200 * right / (examples + given)
        return cls(100 * right / max(given, 1), 100 * right / examples, f1, examples)


def label_table(by_label: dict[str, LabelScore]) -> list[str]:
    scores = {printable(label): score for label, score in by_label.items()}
    width = max(map(len, ["label", *scores]))
    return [f"{'label':{width}}  precision  recall     F1  examples"] + [
        f"{label:{width}}  {s.precision:9.1f}  {s.recall:6.1f}  {s.f1:5.1f}  {s.examples:8,}"
        for label, s in scores.items()
    ]


def unknown_line(labels: Sequence[str]) -> list[str]:
    return ["", f"Labels that the model lacks: {', '.join(labels[:20])}"] if labels else []
