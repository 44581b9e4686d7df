"""How far a run has come, its learning rate, and when it ends."""

import math
from dataclasses import dataclass, field
from typing import Any

from glotta.training.budget import Budget
from glotta.training.recipe import Recipe

_DECAY_SHARE = 0.7  # of a budget, over which the rate falls to zero
_COOL_DOWN_SHARE = 0.5  # of the steps so far, which an open-ended run adds to let the rate fall
_PATIENCE = 3  # validations
_LOSS_GAIN, _ERROR_GAIN = 0.005, 0.01  # smaller relative gains are no improvement
_LEARNT = 0.02


@dataclass
class TrainingState:
    """A run's whole history, apart from its weights. A checkpoint stores it."""

    steps: int = 0
    epoch: int = 0
    batch: int = 0  # within the epoch
    epoch_share: float = 0.0
    tokens: int = 0
    earlier_seconds: float = 0.0  # spent before the last resume
    first_step_seconds: float | None = None
    cooling_from: int | None = None  # the step at which validation stopped improving
    rate_scale: float = 1.0
    best_step: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)  # one entry a validation

    @property
    def epochs(self) -> float:
        return self.epoch + self.epoch_share

    @property
    def best(self) -> dict[str, Any]:
        return next(entry for entry in self.history if entry["step"] == self.best_step)


class Schedule:
    """The rate warms up, holds, then falls to zero as the budget or the improvement runs out."""

    def __init__(
        self, budget: Budget, recipe: Recipe, state: TrainingState, held_out: bool
    ) -> None:
        self._budget, self._recipe, self._state = budget, recipe, state
        counted = budget.steps is not None or budget.epochs is not None
        self._epochs: float | None = budget.epochs if counted else recipe.most_epochs
        self._watching = not counted and (budget.seconds is None or not held_out)
        if recipe.default_epochs and budget.open_ended and held_out:
            self._epochs, self._watching = recipe.default_epochs, False
        # The loop sets these two, so that all processes of a cluster go by one clock.
        self.now = self.seconds()
        self.closing_seconds = 0.0  # what validating and saving will take at the end

    def seconds(self) -> float:
        """The time that the run has taken, earlier sittings included."""
        return self._state.earlier_seconds + self._budget.elapsed()

    def done(self) -> float | None:
        """The share of the run that is done, or None while no end is in sight."""
        budget, state = self._budget, self._state
        if state.first_step_seconds is None:
            state.first_step_seconds = self.now
        shares = []
        if budget.steps:
            shares.append(state.steps / budget.steps)
        if self._epochs:
            shares.append(state.epochs / self._epochs)
        if budget.seconds:
            span = budget.seconds - self.closing_seconds - state.first_step_seconds
            shares.append((self.now - state.first_step_seconds) / span if span > 0 else 1)
        if state.cooling_from:
            cooled = (state.steps / state.cooling_from - 1) / _COOL_DOWN_SHARE
            shares.append(1 - _DECAY_SHARE * (1 - cooled))
        return min(1.0, max(shares)) if shares else None

    def seconds_left(self) -> float | None:
        state, done = self._state, self.done()
        if not done or (self._budget.open_ended and not state.cooling_from):
            return None
        return (self.now - (state.first_step_seconds or 0)) * (1 - done) / done

    def learning_rate(self) -> float:
        recipe, state, done = self._recipe, self._state, self.done() or 0.0
        peak = recipe.learning_rate * state.rate_scale
        if recipe.schedule == "halving":  # the paper: of 7.5 epochs, halve each half epoch after 5
            return peak * 0.5 ** max(0, math.floor(15 * done) - 9)
        warmth = max((state.steps + 1) / recipe.warm_up_steps, done * 10)
        return peak * min(1.0, warmth, (1 - done) / _DECAY_SHARE)

    def review(self) -> None:
        """After a validation, begin the cool-down if the run has stopped improving."""
        state, history = self._state, self._state.history
        early = state.epochs < self._recipe.least_epochs
        if not self._watching or state.cooling_from or early:
            return
        patience = max(_PATIENCE, len(history) // 5)
        before, recent = history[:-patience], history[-patience:]

        def improved(measure: str, gain: float) -> bool:
            lowest = min(entry[measure] for entry in before)
            return bool(min(entry[measure] for entry in recent) < lowest * (1 - gain))

        learnt = history[-1]["valid_error"] == 0 and history[-1]["valid_loss"] < _LEARNT
        if learnt or (
            before
            and not improved("valid_loss", _LOSS_GAIN)
            and not improved("valid_error", _ERROR_GAIN)
        ):
            state.cooling_from = state.steps
