"""The one training loop: steps, validation, the best weights, checkpoints and progress."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor

from glotta.errors import OptionError
from glotta.nn.batch import Batch
from glotta.training.allocator import release_free_memory
from glotta.training.cluster import Cluster
from glotta.training.data.batches import pair_batches, stream_batches
from glotta.training.data.preparation import PreparedData
from glotta.training.optim.schedule import Schedule, TrainingState
from glotta.training.plan import Plan
from glotta.training.progress import Progress
from glotta.training.step import Trainer
from glotta.training.validation import greedy_output, validate

_CHECKPOINT_SECONDS = 30.0
_RELEASE_SECONDS = 15.0
_SAMPLE_SECONDS = 5.0
_SAMPLE_TOKENS = 30
_VALID_BATCH_TOKENS = 1024
_EXIT_SECONDS = 1.8  # exporting and writing, and what the interpreter takes to start and leave
_LOSSES_AT_ONCE = 10
_MOST_FAILED_STEPS = 10
_LOWEST_RATE_SCALE = 1e-4


@dataclass
class Loop:
    plan: Plan
    data: PreparedData
    trainer: Trainer
    state: TrainingState
    judged_by: str  # the measure in the history that picks the best weights
    cluster: Cluster
    progress: Progress

    def __post_init__(self) -> None:
        plan = self.plan
        self.recipe = plan.recipe
        self.schedule = Schedule(plan.budget, plan.recipe, self.state, self.data.validated)
        self.best: Tensor = self.trainer.optimizer.weights.clone()
        self.valid_batches = self._choose_valid_batches()
        self.interrupted = False
        self._loss: float | None = None  # a running mean
        self._losses: list[Tensor] = []  # that it does not include yet
        self._failed_steps = 0
        self._validation_seconds = 0.0
        self._started = self._saved = self._sampled = self._released = monotonic()
        self._tokens_at_start = self.state.tokens

    def run(self, stop: threading.Event, save_checkpoint: Callable[[], None]) -> Tensor:
        """Train until the schedule ends or a stop is requested. Return the best weights."""
        state = self.state
        for batch in self._batches():
            if self._should_end(stop):
                break
            self._step(batch)
            if state.steps % self.recipe.validate_every == 0:
                self._validate()
                self.schedule.review()
            if self.progress.due():
                self._show()
            if monotonic() > self._released + _RELEASE_SECONDS:
                release_free_memory()
                self._released = monotonic()
            if monotonic() > self._saved + _CHECKPOINT_SECONDS:
                started = monotonic()
                save_checkpoint()
                self._saved = monotonic() + 20 * (monotonic() - started)  # large ones: less often
        if self.interrupted:
            save_checkpoint()
        if not state.history or state.history[-1]["step"] < state.steps:
            self._validate()
        return self.best

    def calibration_batches(self, count: int) -> list[Batch]:
        """Batches that show how large the network's activations get, on old data as on new."""
        train = self.data.train
        if len(train.parts) == 1 or not len(train.sources):
            return self.valid_batches[:count]
        batches = pair_batches(train, _VALID_BATCH_TOKENS, np.random.default_rng(0))
        return [*self.valid_batches[:count], *islice(batches, count)]

    def _should_end(self, stop: threading.Event) -> bool:
        schedule = self.schedule
        schedule.now, schedule.closing_seconds, stopped = self.cluster.largest(
            schedule.seconds(), _EXIT_SECONDS + 2 * self._validation_seconds, stop.is_set()
        )
        finished = schedule.done() == 1
        self.interrupted = bool(stopped) and not finished
        return self.state.steps > 0 and (finished or self.interrupted)

    def _batches(self) -> Iterator[Batch]:
        state, train, size = self.state, self.data.train, self.recipe.batch_tokens
        while True:
            generator = np.random.default_rng([self.plan.seed, 0, state.epoch])
            if len(train.sources):
                blank_share = self.recipe.blank_share
                yield from pair_batches(
                    train, size, generator, state.batch, state.epoch, blank_share
                )
            else:
                yield from stream_batches(train, size, generator, state.batch)
            state.epoch, state.batch, state.epoch_share = state.epoch + 1, 0, 0.0

    def _step(self, batch: Batch) -> None:
        state = self.state
        loss = self.trainer.step(batch, self.schedule.learning_rate(), self.plan.seed, state.steps)
        state.steps += 1
        state.batch += 1
        state.epoch_share += batch.share
        state.tokens += batch.tokens
        self._losses.append(loss)
        if len(self._losses) == _LOSSES_AT_ONCE or self._loss is None:
            self._read_losses()

    def _read_losses(self) -> None:
        """Reading a loss waits for a GPU to catch up, so several are read at once."""
        losses, self._losses = torch.stack(self._losses).tolist(), []
        for loss in losses:
            self._failed_steps = 0 if math.isfinite(loss) else self._failed_steps + 1
            if math.isfinite(loss):
                self._loss = loss if self._loss is None else 0.95 * self._loss + 0.05 * loss
        if self._failed_steps >= _MOST_FAILED_STEPS:
            self._recover()

    def _recover(self) -> None:
        self._failed_steps, self._loss, self._losses = 0, None, []
        self.state.rate_scale /= 4
        if self.state.rate_scale < _LOWEST_RATE_SCALE:
            raise OptionError("The loss keeps diverging. Train with a lower --learning-rate.")
        self.trainer.optimizer.load(self.best, None)
        self.progress.say("The loss diverged. Going on from the best weights at a lower rate.")

    def _choose_valid_batches(self) -> list[Batch]:
        size = max(_VALID_BATCH_TOKENS, self.recipe.batch_tokens // 8)
        if len(self.data.valid.sources):
            batches = pair_batches(self.data.valid, size, np.random.default_rng(0))
        else:
            batches = stream_batches(self.data.valid, size, None, 0)
        return list(islice(batches, math.ceil(self.recipe.valid_tokens / size)))

    def _validate(self) -> None:
        """Measure the present weights, and keep them if they are the best so far."""
        state, started = self.state, self.schedule.seconds()
        result = self.cluster.led(
            lambda: validate(self.trainer.network, self.valid_batches, self.trainer.workers)
        )
        self._validation_seconds = self.schedule.seconds() - started
        # No sound network becomes several times worse than a blind guess.
        worst = 3 * math.log(len(self.plan.allowed)) + 10 if state.history else math.inf
        if not result.loss < worst:
            self._recover()
            return None if state.history else self._validate()
        entry: dict[str, Any] = {
            "step": state.steps,
            "seconds": round(self.schedule.seconds(), 1),
            "train_loss": self._loss,
            "valid_loss": result.loss,
            "valid_error": result.error,
        }
        state.history.append(entry)
        lowest = min(earlier[self.judged_by] for earlier in state.history)
        # An error rate is noisy, so later weights win unless they are worse by more than chance.
        chance = 1.5 * math.sqrt(lowest / result.tokens) if self.judged_by == "valid_error" else 0
        if entry[self.judged_by] <= lowest + chance:
            state.best_step = state.steps
            self.best.copy_(self.trainer.optimizer.weights)
        return None

    def _show(self) -> None:
        state = self.state
        speed = (state.tokens - self._tokens_at_start) / (monotonic() - self._started)
        status = f"step {state.steps:,}, epoch {state.epochs:.1f}"
        if self._loss is not None:
            status += f", loss {self._loss:.2f}"
        if state.history:
            status += f", validation {state.history[-1]['valid_loss']:.2f}"
        if not self.progress.sample or monotonic() > self._sampled + _SAMPLE_SECONDS:
            self.progress.sample, self._sampled = self._sample(), monotonic()
        left = self.schedule.seconds_left()
        done = None if left is None else self.schedule.done()
        self.progress.update(f"{status}, {speed:,.0f} tokens/s", done, left)

    def _sample(self) -> str:
        codec, sources = self.plan.codec, self.data.valid.sources
        source = sources.tokens[: sources.bounds[1]].tolist() if len(sources) else None
        output = codec.target.decode(greedy_output(self.trainer.network, source, _SAMPLE_TOKENS))
        if source is None:
            return output
        return f"{codec.source.decode(codec.finish(source[:-1]))} → {output}"
