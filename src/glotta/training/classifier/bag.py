"""Training a bag of features: choosing them, descending until it stops helping, calibrating."""

from collections.abc import Iterator
from itertools import islice, repeat
from typing import Any, NamedTuple, Self

import numpy as np

from glotta.kernels import Array
from glotta.models.classifier.bag import Bag, bags, make_lexicon
from glotta.models.classifier.model import Classifier
from glotta.text.features import chunks, measure
from glotta.training.classifier.calibration import fit_sharpness, log_loss
from glotta.training.classifier.descent import Learner, all_logits, descend, document_counts
from glotta.training.classifier.examples import BATCH_CHARACTERS, Batch, Examples
from glotta.training.classifier.rehearsal import Rehearsal
from glotta.training.classifier.run import Run, Trained

_MOST_WEIGHTS = 1 << 26
_FEATURE_LIMITS = (50_000, 2_000_000)
_SURVEYED_BATCHES = 24  # the features are chosen from this many batches
_LEAST_TO_HOLD_OUT, _HELD_SHARE, _MOST_HELD = 400, 0.1, 3000
_PACES = (1, 0.35, 0.12, 0.04)  # clean labels want the first, and noisy ones a later one
_EPOCHS, _FEWEST_EPOCHS, _ENOUGH_STEPS = 8, 2, 2_000_000
_TIME_TO_SURVEY, _TIME_FOR_TRIALS = 0.15, 0.4  # shares of the time allowed, at which each ends
_STEPS_AT_ONCE = 2048  # between looks at the clock


class Prepared(NamedTuple):
    """Examples as features."""

    bag: Bag
    bounds: Array
    labels: Array

    def __add__(self, other: Any) -> Self:
        return type(self)(
            Bag(*map(np.concatenate, zip(self.bag, other.bag, strict=True))),
            np.append(self.bounds, other.bounds[1:] + self.bounds[-1]),
            np.append(self.labels, other.labels),
        )


class Trial(NamedTuple):
    """A model trained at one pace, and its scores on validation data."""

    pace: float
    learner: Learner
    sharpness: float = 0.7  # where there is too little data to calibrate on
    scores: dict[str, float] = {}  # noqa: RUF012


class BagTrainer:
    """One run: trials on a sample while validation improves, then all the data at the best pace."""

    def __init__(
        self,
        examples: Examples,
        label_count: int,
        words_only: bool,
        start: Classifier | None,
        run: Run,
    ) -> None:
        self._examples, self._label_count = examples, label_count
        self._start, self._run = start, run
        self._keys, rarities = _choose_features(examples, label_count, words_only, start, run)
        self._lexicon = make_lexicon(self._keys, rarities, words_only)
        self._rehearsal = None
        if start and (absent := [n for n in range(len(start.labels)) if n not in examples.counts]):
            self._rehearsal = Rehearsal(start, absent, run.rng)

    def train(self, valid: Batch | None) -> Trained:
        run, examples = self._run, self._examples
        batch = next(examples.batches())
        held = set() if valid else _choose_held_out(batch, run.examples)
        is_held = np.array([text in held for text in batch.texts])
        sample = self._prepare(batch.take(np.flatnonzero(~is_held)))
        check = self._prepare(valid or batch.take(np.flatnonzero(is_held)))
        by_size = min(max(_ENOUGH_STEPS // run.examples, _FEWEST_EPOCHS), _EPOCHS)
        epochs = run.budget.epochs or by_size
        best = self._search(sample, check, epochs) if valid or held else None
        if best is None or not run.stop.is_set():
            pace, trial_steps = best.pace if best else _PACES[0], run.steps
            # Little data cannot spare the held-out part. The trial then vouches for the model.
            data = repeat(sample + check if held else sample)
            run.begin_last(epochs)
            learner = self._fit(data if examples.in_memory else self._stream(held), pace)
            if best is None:
                best = Trial(pace, learner)
            elif run.steps < trial_steps / 2:
                pass  # it was cut short, and the trial is the better model
            elif held and examples.in_memory:
                best = best._replace(learner=learner)
            else:
                best = self._judge(pace, learner, check)
        bag_size = len(sample.bag.features) / len(sample.labels)
        settings = {"sharpness": best.sharpness, "bag_size": bag_size}
        return Trained(self._export(best), settings, {"pace": best.pace} | best.scores)

    def _search(self, sample: Prepared, check: Prepared, epochs: int) -> Trial:
        """Lower the pace until validation stops improving."""
        best, steps = None, min(epochs, _EPOCHS) * len(sample.labels)
        for pace in _PACES:
            self._run.begin(f"trial at pace {pace}", steps, _TIME_FOR_TRIALS)
            trial = self._judge(pace, self._fit(repeat(sample), pace), check)
            if best and trial.scores["valid_loss"] >= best.scores["valid_loss"]:
                break
            best = trial
            if self._run.over(_TIME_FOR_TRIALS / 2):
                break
        return best or trial

    def _prepare(self, batch: Batch) -> Prepared:
        return Prepared(*bags(self._lexicon, batch.texts), batch.labels)

    def _stream(self, held: set[str]) -> Iterator[Prepared]:
        while True:
            for batch in self._examples.batches():
                kept = np.flatnonzero([text not in held for text in batch.texts])
                yield self._prepare(batch.take(kept))

    def _fit(self, batches: Iterator[Prepared], pace: float) -> Learner:
        """Descend from the starting weights, ever more slowly, until the run's stage is done."""
        run, shape = self._run, (len(self._keys), self._label_count)
        learner = Learner(*(np.zeros(size, np.float32) for size in (shape, shape[1], shape[0] + 1)))
        if self._start:
            _restore(learner, self._start)
        for batch in batches:
            own = len(batch.labels)
            if self._rehearsal:
                batch += Prepared(*self._rehearsal.examples(own / len(self._examples.counts)))
            order = run.rng.permutation(len(batch.labels))
            for start in range(0, len(order), _STEPS_AT_ONCE):
                some = order[start : start + _STEPS_AT_ONCE]
                some = some[np.cumsum(some < own) <= run.steps_left()]  # rehearsals are no steps
                slowed = pace * np.clip(2 * (1 - run.done()), 0.05, 1)
                loss = descend(learner, *batch, some, run.seed(), float(slowed))
                run.advance(int((some < own).sum()), f"loss {loss / len(some):.3f}")
                if run.done() >= 1:
                    return learner
        return learner

    def _judge(self, pace: float, learner: Learner, check: Prepared) -> Trial:
        logits = all_logits(learner, check.bag, check.bounds)
        sharpness = fit_sharpness(logits, check.labels)
        right = float((logits.argmax(axis=1) == check.labels).mean())
        loss = log_loss(logits * sharpness, check.labels)
        scores = {"valid_accuracy": round(100 * right, 2), "valid_loss": round(loss, 4)}
        return Trial(pace, learner, sharpness, scores)

    def _export(self, trial: Trial) -> dict[str, Array]:
        """The weights in eight bits, with a scale for each feature. This spends the learner."""
        weights, bias, _ = trial.learner
        scales = np.maximum(weights.max(axis=1), -weights.min(axis=1)).clip(1e-9) / 127
        weights /= scales[:, None]
        return {
            "keys": self._keys,
            "rarities": self._lexicon.rarities,
            "weights": np.rint(weights, out=weights).astype(np.int8),
            "scales": scales * np.float32(trial.sharpness),
            "bias": bias * np.float32(trial.sharpness),
        }


def _choose_held_out(batch: Batch, total: int) -> set[str]:
    """Texts rather than examples, so that every copy of a text is on the same side."""
    if total < _LEAST_TO_HOLD_OUT:
        return set()
    texts = list(dict.fromkeys(batch.texts))
    return set(texts[: min(int(total * _HELD_SHARE), _MOST_HELD, len(texts) // 5)])


def _choose_features(
    examples: Examples, label_count: int, words_only: bool, start: Classifier | None, run: Run
) -> tuple[Array, Array]:
    """The keys and rarities of the commonest features, after those of the starting model."""
    most = int(np.clip(_MOST_WEIGHTS // label_count, *_FEATURE_LIMITS))
    keys, counts, documents = np.empty(0, np.uint32), np.empty(0), 0
    for _, texts in islice(examples.batches(), _SURVEYED_BATCHES):
        documents += len(texts)
        for part in chunks(measure(texts), BATCH_CHARACTERS):
            more_keys, more_counts = document_counts(texts[part], words_only)
            if len(keys):
                more_keys, places = np.unique(np.append(keys, more_keys), return_inverse=True)
                more_counts = np.bincount(places, np.append(counts, more_counts))
            keys, counts = _commonest(more_keys, more_counts, 2 * most)
        if run.over(_TIME_TO_SURVEY):
            break
    keys, counts = _commonest(keys, counts, most)
    rarities = np.sqrt(1 + np.log(documents / counts))
    if start:
        old = start.file.arrays
        new = ~np.isin(keys, old["keys"])
        return np.append(old["keys"], keys[new]), np.append(old["rarities"], rarities[new])
    return keys, rarities


def _commonest(keys: Array, counts: Array, most: int) -> tuple[Array, Array]:
    if len(keys) <= most:
        return keys, counts
    chosen = np.argsort(-counts, kind="stable")[:most]
    return keys[chosen], counts[chosen]


def _restore(learner: Learner, start: Classifier) -> None:
    """Put a model's weights, as they were before calibration, in the first rows and columns."""
    arrays, sharpness = start.file.arrays, start.file.settings["sharpness"]
    features, labels = arrays["weights"].shape
    scales = arrays["scales"][:, None] / sharpness
    np.multiply(arrays["weights"], scales, out=learner.weights[:features, :labels])
    learner.bias[:labels] = arrays["bias"] / sharpness
