"""Several labels a text: from scores to a probability for each label, and which of them hold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, float32, inner
from glotta.models.classifier.softmax import EXCLUDED, largest
from glotta.models.file import ModelFile

_KNEE = np.float32(-0.3)  # scores on either side of it have slopes of their own


@dataclass(frozen=True)
class Tagging:
    """A label's log odds are its offset, plus `slopes` times `evidence`."""

    slopes: Array
    offsets: Array
    thresholds: Array
    at_least_one: bool  # every text in training had a label, so the best always holds
    separator: str | None  # between the labels in a cell of the training data

    @classmethod
    def read(cls, file: ModelFile, label_count: int) -> Self | None:
        if "tagging" not in file.settings:
            return None
        settings = file.settings["tagging"]
        slopes = file.array("tagging.slopes", np.float32, 3)
        offsets = file.array("tagging.offsets", np.float32, label_count)
        thresholds = file.array("tagging.thresholds", np.float32, label_count)
        if not all((abs(array) < 1e6).all() for array in (slopes, offsets, thresholds)):
            raise ModelError("its calibration is out of range")
        separator = settings["separator"] and str(settings["separator"])
        return cls(slopes, offsets, thresholds, bool(settings["at_least_one"]), separator)

    @classmethod
    def linear(cls, slope: float, offset: float, label_count: int) -> Self:
        """Log odds of slope * score + offset, for every label."""
        offsets = np.full(label_count, offset + slope * _KNEE, float)
        return cls(
            np.array([slope, slope, 0], float), offsets, np.full(label_count, 0.35), False, None
        )

    def arrays(self) -> dict[str, Array]:
        names = "slopes", "offsets", "thresholds"
        return {f"tagging.{name}": getattr(self, name).astype(np.float32) for name in names}

    def settings(self) -> dict[str, Any]:
        return {"tagging": {"at_least_one": self.at_least_one, "separator": self.separator}}

    def coefficients(self) -> Array:
        """What `write_tags` takes."""
        return np.append(self.slopes, self.offsets).astype(np.float32)

    def holds(self, probabilities: Array, best_too: bool = True) -> Array:
        """Which labels hold, given a row of probabilities for each text."""
        chosen: Array = probabilities >= self.thresholds
        if self.at_least_one and best_too:
            chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] = True
        return chosen & (probabilities > 0)


def evidence(scores: Array) -> list[Array]:
    """A score below the knee, above it, and the best score of its text: labels compete a little."""
    best = np.broadcast_to(scores.max(axis=1, keepdims=True), scores.shape)
    return [np.minimum(scores - _KNEE, 0), np.maximum(scores - _KNEE, 0), best]


@inner
def write_tags(
    scores: Array, coefficients: Array, bias: Array, labels: Array, probabilities: Array
) -> None:
    """As `write_best`, with a probability for each label on its own. `bias` excludes labels."""
    shared = coefficients[2] * largest(scores)
    for label in range(len(scores)):
        above = scores[label] - _KNEE
        odds = coefficients[int(above > 0)] * above + shared + coefficients[3 + label]
        share = float32(1) / (float32(1) + np.exp(-max(odds, float32(-60))))
        scores[label] = share if bias[label] > EXCLUDED else float32(0)
    if len(labels) == 0:
        for label in range(len(scores)):
            probabilities[label] = scores[label]
    for rank in range(len(labels)):
        best = scores.argmax()
        labels[rank], probabilities[rank], scores[best] = best, scores[best], -1
