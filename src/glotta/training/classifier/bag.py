"""Training a bag of features: choosing them, descending until it stops helping, calibrating."""

from collections.abc import Iterator
from itertools import islice, repeat
from typing import Any, NamedTuple, Self

import numpy as np

from glotta.kernels import Array
from glotta.models.classifier.bag import Bag, bags, make_lexicon
from glotta.models.classifier.model import Classifier
from glotta.text.features import chunks, measure
from glotta.training.classifier.calibration import fit_logit_scale, log_loss
from glotta.training.classifier.descent import Parameters, all_logits, descend, document_counts
from glotta.training.classifier.examples import BATCH_CHARACTERS, Examples, LabelledTexts
from glotta.training.classifier.rehearsal import Rehearsal
from glotta.training.classifier.run import ClassifierRun, Trained

_MOST_WEIGHTS = 1 << 26
_FEATURE_LIMITS = (50_000, 2_000_000)
_SURVEYED_BATCHES = 24  # the features are chosen from this many batches
_LEAST_TO_HOLD_OUT, _HELD_SHARE, _MOST_HELD = 400, 0.1, 3000
_LR_SCALES = (1, 0.35, 0.12, 0.04)  # clean labels want the first, and noisy ones a later one
_EPOCHS, _FEWEST_EPOCHS, _ENOUGH_STEPS = 8, 2, 2_000_000
_TIME_TO_SURVEY, _TIME_FOR_TRIALS = 0.15, 0.4  # shares of the time allowed, at which each ends
_STEPS_AT_ONCE = 2048  # between looks at the clock


class LabelledBags(NamedTuple):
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
    """A model trained at one learning rate, and its scores on validation data."""

    lr_scale: float
    params: Parameters
    logit_scale: float = 0.7  # where there is too little data to calibrate on
    scores: dict[str, float] = {}  # noqa: RUF012


class BagTrainer:
    """Trials on a sample while validation improves, then all the data at the best rate."""

    def __init__(
        self,
        examples: Examples,
        label_count: int,
        words_only: bool,
        start: Classifier | None,
        run: ClassifierRun,
    ) -> None:
        self._examples, self._label_count = examples, label_count
        self._start, self._run = start, run
        self._keys, idf = _choose_features(examples, label_count, words_only, start, run)
        self._lexicon = make_lexicon(self._keys, idf, words_only)
        self._rehearsal = None
        if start and (absent := [n for n in range(len(start.labels)) if n not in examples.counts]):
            self._rehearsal = Rehearsal(start, absent, run.rng)

    def train(self, valid: LabelledTexts | None) -> Trained:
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
            lr_scale, trial_steps = best.lr_scale if best else _LR_SCALES[0], run.steps
            # Little data cannot spare the held-out part. The trial then vouches for the model.
            data = repeat(sample + check if held else sample)
            run.begin_last(epochs)
            params = self._fit(data if examples.in_memory else self._stream(held), lr_scale)
            if best is None:
                best = Trial(lr_scale, params)
            elif run.steps < trial_steps / 2:
                pass  # it was cut short, and the trial is the better model
            elif held and examples.in_memory:
                best = best._replace(params=params)
            else:
                best = self._judge(lr_scale, params, check)
        bag_size = len(sample.bag.features) / len(sample.labels)
        settings = {"sharpness": best.logit_scale, "bag_size": bag_size}
        return Trained(self._export(best), settings, {"pace": best.lr_scale} | best.scores)

    def _search(self, sample: LabelledBags, check: LabelledBags, epochs: int) -> Trial:
        """Lower the learning rate until validation stops improving."""
        best, steps = None, min(epochs, _EPOCHS) * len(sample.labels)
        for lr_scale in _LR_SCALES:
            self._run.begin(f"trial at learning-rate scale {lr_scale}", steps, _TIME_FOR_TRIALS)
            trial = self._judge(lr_scale, self._fit(repeat(sample), lr_scale), check)
            if best and trial.scores["valid_loss"] >= best.scores["valid_loss"]:
                break
            best = trial
            if self._run.over(_TIME_FOR_TRIALS / 2):
                break
        return best or trial

    def _prepare(self, batch: LabelledTexts) -> LabelledBags:
        return LabelledBags(*bags(self._lexicon, batch.texts), batch.labels)

    def _stream(self, held: set[str]) -> Iterator[LabelledBags]:
        while True:
            for batch in self._examples.batches():
                kept = np.flatnonzero([text not in held for text in batch.texts])
                yield self._prepare(batch.take(kept))

    def _fit(self, batches: Iterator[LabelledBags], lr_scale: float) -> Parameters:
        """Descend from the starting weights, ever more slowly, until the run's stage is done."""
        run, shape = self._run, (len(self._keys), self._label_count)
        params = Parameters(
            *(np.zeros(size, np.float32) for size in (shape, shape[1], shape[0] + 1))
        )
        if self._start:
            _restore(params, self._start)
        for batch in batches:
            own = len(batch.labels)
            if self._rehearsal:
                batch += LabelledBags(*self._rehearsal.examples(own / len(self._examples.counts)))
            order = run.rng.permutation(len(batch.labels))
            for start in range(0, len(order), _STEPS_AT_ONCE):
                some = order[start : start + _STEPS_AT_ONCE]
                some = some[np.cumsum(some < own) <= run.steps_left()]  # rehearsals are no steps
                slowed = lr_scale * np.clip(2 * (1 - run.done()), 0.05, 1)
                loss = descend(params, *batch, some, run.seed(), float(slowed))
                run.advance(int((some < own).sum()), f"loss {loss / len(some):.3f}")
                if run.done() >= 1:
                    return params
        return params

    def _judge(self, lr_scale: float, params: Parameters, check: LabelledBags) -> Trial:
        logits = all_logits(params, check.bag, check.bounds)
        logit_scale = fit_logit_scale(logits, check.labels)
        right = float((logits.argmax(axis=1) == check.labels).mean())
        loss = log_loss(logits * logit_scale, check.labels)
        scores = {"valid_accuracy": round(100 * right, 2), "valid_loss": round(loss, 4)}
        return Trial(lr_scale, params, logit_scale, scores)

    def _export(self, trial: Trial) -> dict[str, Array]:
        """The weights in eight bits, with a scale for each feature. This spends the params."""
        weights, bias, _ = trial.params
        scales = np.maximum(weights.max(axis=1), -weights.min(axis=1)).clip(1e-9) / 127
        weights /= scales[:, None]
        return {
            "keys": self._keys,
            "rarities": self._lexicon.idf,
            "weights": np.rint(weights, out=weights).astype(np.int8),
            "scales": scales * np.float32(trial.logit_scale),
            "bias": bias * np.float32(trial.logit_scale),
        }


def _choose_held_out(batch: LabelledTexts, total: int) -> set[str]:
    """Texts rather than examples, so that every copy of a text is on the same side."""
    if total < _LEAST_TO_HOLD_OUT:
        return set()
    texts = list(dict.fromkeys(batch.texts))
    return set(texts[: min(int(total * _HELD_SHARE), _MOST_HELD, len(texts) // 5)])


def _choose_features(
    examples: Examples,
    label_count: int,
    words_only: bool,
    start: Classifier | None,
    run: ClassifierRun,
) -> tuple[Array, Array]:
    """The keys and idf of the commonest features, after those of the starting model."""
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
    idf = np.sqrt(1 + np.log(documents / counts))
    if start:
        old = start.file.arrays
        new = ~np.isin(keys, old["keys"])
        return np.append(old["keys"], keys[new]), np.append(old["rarities"], idf[new])
    return keys, idf


def _commonest(keys: Array, counts: Array, most: int) -> tuple[Array, Array]:
    if len(keys) <= most:
        return keys, counts
    chosen = np.argsort(-counts, kind="stable")[:most]
    return keys[chosen], counts[chosen]


def _restore(params: Parameters, start: Classifier) -> None:
    """Put a model's weights, as they were before calibration, in the first rows and columns."""
    arrays, logit_scale = start.file.arrays, start.file.settings["sharpness"]
    features, labels = arrays["weights"].shape
    scales = arrays["scales"][:, None] / logit_scale
    np.multiply(arrays["weights"], scales, out=params.weights[:features, :labels])
    params.bias[:labels] = arrays["bias"] / logit_scale
