"""What a classifier answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, overload

from glotta.kernels import Array


class Prediction(NamedTuple):
    """A label, and the probability that it is right."""

    label: str
    probability: float


class Evidence(NamedTuple):
    """A word, and by how many nats it favoured the answer over the runner-up."""

    word: str
    weight: float


class Predictions(Sequence[Prediction]):
    """One Prediction for each text, held as `labels` (a list) and `probabilities` (an array)."""

    def __init__(self, labels: list[str], probabilities: Array) -> None:
        self.labels = labels
        self.probabilities = probabilities

    def __len__(self) -> int:
        return len(self.labels)

    @overload
    def __getitem__(self, index: int) -> Prediction: ...
    @overload
    def __getitem__(self, index: slice) -> Predictions: ...
    def __getitem__(self, index: int | slice) -> Prediction | Predictions:
        if isinstance(index, slice):
            return Predictions(self.labels[index], self.probabilities[index])
        return Prediction(self.labels[index], float(self.probabilities[index]))

    def __iter__(self) -> Iterator[Prediction]:
        return map(Prediction, self.labels, self.probabilities.tolist(), strict=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        rest = f", and {len(self) - 5:,} more" if len(self) > 5 else ""
        return f"Predictions([{', '.join(map(repr, self[:5]))}{rest}])"
