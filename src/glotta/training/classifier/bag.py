"""Training a bag of features: trials on a sample, then all the data with the best choice."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from glotta.kernels import Array
from glotta.models.classifier.vectors import WordVectors
from glotta.text.features import MAX_ORDER
from glotta.training.classifier import svm
from glotta.training.classifier.defaults import Choice, epochs_for, plan_for
from glotta.training.classifier.design import Design, FeatureCounts, FeatureSpace, relevance
from glotta.training.classifier.examples import Examples, LabelledTexts
from glotta.training.classifier.rehearsal import Rehearsal
from glotta.training.classifier.run import ClassifierRun, Trained
from glotta.training.classifier.start import StartingPoint
from glotta.training.classifier.targets import Targets
from glotta.training.classifier.terms import Occurrences, Terms, list_terms, read_words
from glotta.training.classifier.trials import (
    Calibration,
    TrialResult,
    default_calibration,
    hold_out,
    judge,
)

_MOST_WEIGHTS = 1 << 26
_FEATURE_LIMITS = (50_000, 2_000_000)
_SURVEYED_BATCHES = 6  # the features are chosen from this many batches
_FEW_EXAMPLES = 20  # a label with fewer also learns from its hint
_TRIAL_EPOCHS, _TRIAL_EXAMPLES = 2, 60_000
_TIME_TO_SURVEY, _TIME_FOR_TRIALS = 0.15, 0.4  # shares of the time allowed, at which each ends
_STEPS_AT_ONCE = 4096  # between looks at the clock


class Block(NamedTuple):
    """A batch as terms. Made-up texts follow the first `own`, and are no steps."""

    terms: Terms
    vectors: Array
    entries: Array
    own: int


class Fit(NamedTuple):
    choice: Choice
    idf: Array
    design: Design  # of the first block
    params: svm.Parameters


class BagTrainer:
    """`hints` are a text for each label, such as its name, or "" for none."""

    def __init__(
        self,
        examples: Examples,
        targets: Targets,
        hints: Sequence[str],
        words_only: bool,
        several: bool,
        start: StartingPoint | None,
        run: ClassifierRun,
    ) -> None:
        self._examples, self._targets, self._start, self._run = examples, targets, start, run
        self._batch = batch = next(examples.batches())
        self._counts = counts = targets.label_counts(examples.counts)
        self._plan = plan = plan_for(batch.texts, run.examples, len(counts), words_only, several)
        if start:
            choice = plan.choice._replace(vector_weight=start.weighting.vector_weight)
            self._plan = plan._replace(
                weighting=start.weighting, vectors=start.vectors, choice=choice
            )
        hinted = [n for n, hint in enumerate(hints) if hint and 0 < counts[n] < _FEW_EXAMPLES]
        absent = np.flatnonzero(counts[: len(start.bias) if start else 0] == 0)
        self._rehearses = len(absent) > 0
        rehearsed = None
        if start and self._rehearses:
            each = len(batch.texts) / (len(counts) - len(absent))
            rehearsed = Rehearsal(start, absent, run.rng).examples(each)
        terms = self._terms(batch.texts + [hints[n] for n in hinted], rehearsed)
        self._choose_features(terms)
        entries = np.append(batch.labels, hinted).astype(np.int32)
        self._first = Block(terms, self._space.embed(terms), entries, len(batch.texts))
        # The words whose n-grams are at hand. They are trained apart, and folded at the end.
        self._spelled = np.flatnonzero(np.diff(terms.part_bounds) > 1)
        self._spelled = self._spelled[self._space.find(terms.keys[self._spelled]) >= 0]
        rows = self._space.find(terms.keys[self._spelled])
        self._to_unfold = self._spelled[self._space.folded[rows]]
        self._space.folded[rows] = False
        if start and self._rehearses:
            design = self._design(self._first, self._idf, self._plan.choice)
            made_up = np.arange(len(entries), len(terms.bounds) - 1, dtype=np.int64)
            scores = svm.all_scores(self._initial(design), design, made_up)
            answers = scores[:, : len(start.bias)].argmax(axis=1)
            self._first = self._first._replace(entries=np.append(entries, answers).astype(np.int32))
        if start:  # the counts of the new data say nothing of how common the labels are
            self._counts = np.ones_like(counts)
        self._default = default_calibration(targets, examples.counts, self._counts, several, start)

    def train(self, valid: LabelledTexts | None) -> Trained:
        run, first, in_memory = self._run, self._first, self._examples.in_memory
        held = np.zeros(len(first.entries), bool)
        if not valid:
            held[: first.own] = hold_out(self._batch, self._targets, run.examples)
        self._check = self._block(valid) if valid else first
        self._checked = np.arange(len(valid.texts), dtype=np.int64) if valid else _places(held)
        weights = self._targets.weights[self._check.entries[self._checked]].astype(float)
        if len(set(weights)) > 1:
            self._checked = run.rng.choice(self._checked, len(weights), p=weights / weights.sum())
        fit, verdict = self._search(_places(~held)) if len(self._checked) else (None, None)
        if fit is None or not run.stop.is_set():
            trial_steps = run.steps if fit else 0
            run.begin_last(run.budget.epochs or epochs_for(run.examples))
            # Little data cannot spare the held-out part. The trial then vouches for the model.
            chosen = _places(~held | in_memory)
            last = self._fit(fit.choice if fit else self._plan.choice, chosen, whole=True)
            if fit is None or run.steps >= trial_steps / 2:  # or the trial is the better model
                fit = last
                if verdict and (valid or not in_memory):
                    verdict = self._judge(last)
        # Validation cannot speak for labels that only rehearsal keeps alive.
        calibration = verdict.calibration if verdict and not self._rehearses else self._default
        trained = self._export(fit, calibration)
        trained.record = fit.choice._asdict() | (verdict.record if verdict else {})
        return trained

    def _search(self, chosen: Array) -> tuple[Fit, TrialResult]:
        """Start from the plan's choice, and keep each change that validation clearly favours."""
        chosen = np.append(chosen[:_TRIAL_EXAMPLES], chosen[_TRIAL_EXAMPLES:][-len(self._counts) :])
        steps = _TRIAL_EPOCHS * int((chosen < self._first.own).sum())

        def attempt(choice: Choice) -> tuple[Fit, TrialResult]:
            self._run.begin("trial", steps, _TIME_FOR_TRIALS)
            fit = self._fit(choice, chosen, whole=False)
            return fit, self._judge(fit)

        fit, verdict = attempt(self._plan.choice)
        for changes in islice(self._plan.alternatives(), 1 if self._start else None):
            for change in changes:
                if self._run.over(_TIME_FOR_TRIALS / 2):
                    return fit, verdict
                rival, its_verdict = attempt(fit.choice._replace(**change))
                if not its_verdict.beats(verdict):
                    break
                fit, verdict = rival, its_verdict
        return fit, verdict

    def _fit(self, choice: Choice, chosen: Array, whole: bool) -> Fit:
        """Descend on the chosen texts of the first block, and if `whole` on the other blocks."""
        run, first, idf = self._run, self._first, self._idf
        if choice.relevance:
            powers = relevance(first.terms, self._targets.members[first.entries], chosen)
            rows, idf = self._space.find(first.terms.keys), idf.copy()
            new = rows >= (len(self._start.keys) if self._start else 0)
            idf[rows[new]] *= powers[new] ** choice.relevance
        design = self._design(first, idf, choice)
        fit = Fit(choice, idf, design, self._initial(design))
        # The cost is for the sum of the losses, and was chosen on a sample.
        cost = choice.cost * (min(_TRIAL_EXAMPLES / run.examples, 1) ** 0.5 if whole else 1)
        for block, its_design, duals in self._passes(fit, whole):
            order = run.rng.permutation(chosen if block is first else len(block.entries))
            costs = svm.Costs(
                self._targets.members[block.entries],
                self._targets.weights[block.entries] * np.float32(cost),
                np.sqrt(self._counts.mean() / self._counts.clip(1), dtype=np.float32),
            )
            for some in np.array_split(order.astype(np.int64), len(order) // _STEPS_AT_ONCE + 1):
                some = some[np.cumsum(some < block.own) <= run.steps_left()]
                loss = svm.descend(fit.params, its_design, costs, duals, some)
                run.advance(int((some < block.own).sum()), f"loss {loss / max(len(some), 1):.3f}")
                if run.done() >= 1:
                    return fit
        return fit

    def _passes(self, fit: Fit, whole: bool) -> Iterator[tuple[Block, Design, svm.Duals]]:
        """The blocks, over and over. The later blocks' dual variables wait on disk."""
        shape = len(self._counts), self._targets.members.shape[1]
        first = self._first, fit.design, svm.Duals.zeros(len(self._first.entries), *shape)
        while self._examples.in_memory or not whole:
            yield first
        with tempfile.TemporaryFile() as file:
            while True:
                yield first
                place = 0
                for block in map(self._block, islice(self._examples.batches(), 1, None)):
                    duals = svm.Duals.zeros(block.own, *shape)
                    file.seek(place)
                    for array in duals:  # the first pass reads nothing
                        file.readinto(array.data)
                    yield block, self._design(block, fit.idf, fit.choice), duals
                    file.seek(place)
                    place += sum(file.write(array.data) for array in duals)

    def _terms(self, texts: list[str], more: Occurrences | None = None) -> Terms:
        weighting, (words, firsts) = self._plan.weighting, read_words(texts)
        found = list_terms(words.keys, firsts, weighting.pair_weight > 0)
        shortest = weighting.shortest_gram if weighting.gram_weight else MAX_ORDER + 1
        return Terms.of(words, found.followed_by(more) if more else found, shortest)

    def _block(self, batch: LabelledTexts) -> Block:
        terms = self._terms(batch.texts)
        return Block(terms, self._space.embed(terms), batch.labels, len(batch.texts))

    def _design(self, block: Block, idf: Array, choice: Choice) -> Design:
        weighting = replace(self._plan.weighting, vector_weight=choice.vector_weight)
        return self._space.design(block.terms, block.vectors, idf, weighting)

    def _choose_features(self, first: Terms) -> None:
        """The commonest features, after those of the starting model."""
        plan, start = self._plan, self._start
        most = int(np.clip(_MOST_WEIGHTS // len(self._counts), *_FEATURE_LIMITS))
        found, surveyed = FeatureCounts.of(first), len(self._batch.texts)
        if not self._examples.in_memory:
            for _, texts in islice(self._examples.batches(), 1, _SURVEYED_BATCHES):
                if self._run.over(_TIME_TO_SURVEY):
                    break
                more = FeatureCounts.of(self._terms(texts))
                found = FeatureCounts.join([found.commonest(2 * most), more])
                surveyed += len(texts)
        found = found.take(~found.is_pair | (found.counts >= plan.least_pair_count)).commonest(most)
        if start:
            found = found.take(~np.isin(found.keys, start.keys))
        idf = np.maximum(plan.weighting.unseen_idf - np.log(found.counts), 1)
        idf *= np.where(found.is_pair, plan.weighting.pair_weight, 1)
        keys, folded, frequencies = found.keys, np.zeros(len(idf), bool), found.counts / surveyed
        frequencies[found.is_gram] = 0
        if start:
            old = start.keys, start.idf, start.folded, start.frequencies
            keys, idf, folded, frequencies = map(
                np.append, old, (keys, idf, folded, frequencies), strict=True
            )
        self._space = FeatureSpace(keys, folded, plan.vectors)
        self._idf, self._frequencies = idf.astype(np.float32), frequencies

    def _initial(self, design: Design) -> svm.Parameters:
        start, labels = self._start, len(self._counts)
        bias = start.bias.mean() if start else self._plan.first_bias
        params = svm.Parameters(
            np.zeros((len(self._space.keys), labels), np.float32),
            np.zeros((labels, design.vectors.shape[1]), np.float32),
            np.full(labels, bias, np.float32),
        )
        if start:
            rows, old = start.weights.shape
            np.multiply(start.weights, start.scales[:, None], out=params.weights[:rows, :old])
            svm.fold(params.weights, design, self._to_unfold, -1.0)
            params.vector_weights[:old] = start.vector_weights / (
                start.weighting.vector_weight or 1
            )
            params.bias[:old] = start.bias
        return params

    def _judge(self, fit: Fit) -> TrialResult:
        check = self._check
        design = fit.design if check is self._first else self._design(check, fit.idf, fit.choice)
        scores = svm.all_scores(fit.params, design, self._checked)
        truth = self._targets.matrix(check.entries[self._checked])
        return judge(scores, truth, self._counts, self._default)

    def _export(self, fit: Fit, calibration: Calibration) -> Trained:
        """The arrays and settings of a model file. This spends the fit."""
        (weights, vector_weights, bias), space = fit.params, self._space
        svm.fold(weights, fit.design, self._spelled, 1.0)
        space.folded[space.find(self._first.terms.keys[self._spelled])] = True
        rounded, scales = svm.quantize(weights)
        scale, vector_weight = np.float32(calibration.logit_scale), fit.choice.vector_weight
        vectors = space.vectors if vector_weight else WordVectors.none()
        dense = vector_weights[:, : vectors.rows.shape[1]] * np.float32(scale * vector_weight)
        arrays = vectors.arrays() | {
            "keys": space.keys,
            "idf": fit.idf,
            "folded": space.folded,
            "root_frequencies": np.sqrt(self._frequencies).astype(np.float16),
            "weights": rounded,
            "scales": scales * scale,
            "vector_weights": dense,
            "bias": (bias - calibration.shifts) * scale,
        }
        settings = {
            "weighting": asdict(replace(self._plan.weighting, vector_weight=vector_weight)),
            "logit_scale": calibration.logit_scale,
            "text_size": float(np.diff(self._first.terms.bounds).mean()),
        }
        if tagging := calibration.tagging:
            return Trained(arrays | tagging.arrays(), settings | tagging.settings())
        return Trained(arrays, settings)


def _places(chosen: Array) -> Array:
    return np.flatnonzero(chosen).astype(np.int64)
