"""The state of one run that all kinds of classifier share: budget, progress and randomness."""

import math
import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from glotta.kernels import Array
from glotta.training.budget import Budget
from glotta.training.progress import Progress

_TIME_TO_TRAIN = 0.92  # the rest is for calibrating and saving
_LEAST_SECONDS = 0.05  # for a stage that starts late, so that it still gives a model


@dataclass
class Trained:
    """The parts of a model file."""

    arrays: dict[str, Array]
    settings: dict[str, Any]
    record: dict[str, Any] = field(default_factory=dict)


class ClassifierRun:
    """A series of stages, each ended by steps, time or a request. A step is one example."""

    def __init__(
        self,
        budget: Budget,
        progress: Progress,
        stop: threading.Event,
        rng: np.random.Generator,
        examples: int,
    ) -> None:
        self.budget, self.stop, self.rng, self.examples = budget, stop, rng, examples
        self._progress = progress
        self.begin("starting", examples, _TIME_TO_TRAIN)

    def begin(self, name: str, steps: int, share: float) -> None:
        """Start a stage of this many steps, to end before this share of the time is gone."""
        self.steps = 0
        self._name, self._most_steps = name, min(steps, self.budget.steps or steps)
        self._started = self.budget.elapsed()
        self._seconds = max(
            share * (self.budget.seconds or math.inf) - self._started, _LEAST_SECONDS
        )

    def begin_last(self, epochs: int) -> None:
        """Start the stage that the budget's epochs and steps describe; `epochs` is the default."""
        steps = self.budget.steps if self.budget.epochs is None else None
        self.begin("training", steps or epochs * self.examples, _TIME_TO_TRAIN)

    def seed(self) -> int:
        return int(self.rng.integers(2**62))

    def steps_left(self) -> int:
        return self._most_steps - self.steps

    def done(self) -> float:
        """The share of the stage that is done."""
        spent = (self.budget.elapsed() - self._started) / self._seconds
        return 1.0 if self.stop.is_set() else min(max(self.steps / self._most_steps, spent), 1)

    def over(self, share: float) -> bool:
        """Whether this share of the time is gone, or the run was asked to stop."""
        return self.stop.is_set() or self.budget.elapsed() > share * (
            self.budget.seconds or math.inf
        )

    def advance(self, steps: int, status: str) -> None:
        self.steps += steps
        if self._progress.due() and (done := self.done()):
            left = (self.budget.elapsed() - self._started) * (1 / done - 1)
            self._progress.update(f"{self._name}, {self.steps:,} examples, {status}", done, left)
