"""The one training loop: steps, validation, the best weights, checkpoints and progress."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from time import monotonic
from typing import Any

import numpy as np
from torch import Tensor

from glotta.errors import OptionError
from glotta.training.batches import Batch, pair_batches, stream_batches
from glotta.training.corpus import Corpus
from glotta.training.learner import Learner
from glotta.training.progress import Progress
from glotta.training.recipe import Recipe
from glotta.training.schedule import Position, Schedule

_CHECKPOINT_SECONDS = 30.0
_SAMPLE_SECONDS = 5.0
_EXIT_SECONDS = 1.2  # exporting, writing and leaving the interpreter
_MOST_FAILED_STEPS = 10
_LOWEST_RATE_SCALE = 1e-4


@dataclass
class Loop:
    learner: Learner
    recipe: Recipe
    schedule: Schedule
    position: Position
    seed: int
    train: Corpus
    valid: Corpus
    judged_by: str  # the measure in the history that picks the best weights
    progress: Progress
    stop: threading.Event
    sample: Callable[[], str]
    save_checkpoint: Callable[[], None]

    def __post_init__(self) -> None:
        self.best: Tensor = self.learner.optimizer.weights.clone()
        self.loss: float | None = None  # a running mean
        self._failed_steps = 0
        self._started = self._saved = self._sampled = monotonic()
        self._tokens_at_start = self.position.tokens
        self._valid_batches = self._choose_valid_batches()
        self.schedule.closing_seconds = _EXIT_SECONDS

    def run(self) -> Tensor:
        """Train until the schedule ends or a stop is requested. Return the best weights."""
        position = self.position
        for batch in self._batches():
            self._step(batch)
            if position.steps % self.recipe.validate_every == 0:
                self.validate()
                self.schedule.review()
            if self.progress.due():
                self._show()
            if self.stop.is_set() or monotonic() > self._saved + _CHECKPOINT_SECONDS:
                started = monotonic()
                self.save_checkpoint()
                self._saved = monotonic() + 20 * (monotonic() - started)  # large ones: less often
        if not position.history or position.history[-1]["step"] < position.steps:
            self.validate()
        return self.best

    def _batches(self) -> Iterator[Batch]:
        position, size = self.position, self.recipe.batch_tokens
        while True:
            generator = np.random.default_rng([self.seed, 0, position.epoch])
            if len(self.train.sources):
                blank = self.recipe.blank_share
                batches = pair_batches(self.train, size, generator, position.batch, blank)
            else:
                batches = stream_batches(self.train, size, generator, position.batch)
            for batch in batches:
                if position.steps and (self.stop.is_set() or self.schedule.done() == 1):
                    return
                yield batch
            position.epoch, position.batch, position.epoch_share = position.epoch + 1, 0, 0.0

    def _step(self, batch: Batch) -> None:
        position = self.position
        loss = self.learner.learn(batch, self.schedule.learning_rate(), self.seed, position.steps)
        position.steps += 1
        position.batch += 1
        position.epoch_share += batch.share
        position.tokens += batch.tokens
        if loss is not None:
            self._failed_steps = 0
            self.loss = loss if self.loss is None else 0.95 * self.loss + 0.05 * loss
            return
        self._failed_steps += 1
        if self._failed_steps == _MOST_FAILED_STEPS:
            self._recover()

    def _recover(self) -> None:
        self._failed_steps, self.loss = 0, None
        self.position.rate_scale /= 4
        if self.position.rate_scale < _LOWEST_RATE_SCALE:
            raise OptionError("The loss keeps diverging. Train with a lower --learning-rate.")
        self.learner.optimizer.load(self.best, None)
        self.progress.say("The loss diverged. Going on from the best weights at a lower rate.")

    def _choose_valid_batches(self) -> list[Batch]:
        size = max(self.recipe.batch_tokens // 2, 512)
        if len(self.valid.sources):
            batches = pair_batches(self.valid, size, np.random.default_rng(0), 0)
        else:
            batches = stream_batches(self.valid, size, None, 0)
        return list(islice(batches, math.ceil(self.recipe.valid_tokens / size)))

    def validate(self) -> None:
        """Measure the present weights, and keep them if they are the best so far."""
        position, started = self.position, monotonic()
        result = self.learner.validate(self._valid_batches)
        self.schedule.closing_seconds = _EXIT_SECONDS + monotonic() - started
        # No sound network is several times worse than a blind guess.
        if not result.loss < 3 * math.log(len(self.train.target_counts)) + 10:
            self._recover()
            return self.validate() if position.steps and not position.history else None
        entry: dict[str, Any] = {
            "step": position.steps,
            "seconds": round(self.schedule.seconds(), 1),
            "train_loss": self.loss,
            "valid_loss": result.loss,
            "valid_error": result.error,
        }
        position.history.append(entry)
        lowest = min(earlier[self.judged_by] for earlier in position.history)
        # An error rate is noisy, so later weights win unless they are worse by more than chance.
        chance = 1.5 * math.sqrt(lowest / result.tokens) if self.judged_by == "valid_error" else 0
        if entry[self.judged_by] <= lowest + chance:
            position.best_step = position.steps
            self.best.copy_(self.learner.optimizer.weights)
        return None

    def _show(self) -> None:
        position = self.position
        speed = (position.tokens - self._tokens_at_start) / (monotonic() - self._started)
        status = f"step {position.steps:,}, epoch {position.epochs:.1f}"
        if self.loss is not None:
            status += f", loss {self.loss:.2f}"
        if position.history:
            status += f", validation {position.history[-1]['valid_loss']:.2f}"
        if not self.progress.sample or monotonic() > self._sampled + _SAMPLE_SECONDS:
            self.progress.sample, self._sampled = self.sample(), monotonic()
        left = self.schedule.seconds_left()
        done = None if left is None else self.schedule.done()
        self.progress.update(f"{status}, {speed:,.0f} tokens/s", done, left)
