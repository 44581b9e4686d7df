"""The classifier: a linear model of words, character n-grams and word vectors."""

import difflib
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise
from numbers import Real
from typing import Any, overload

import numpy as np

from glotta.data.frames import as_texts
from glotta.errors import ModelError, OptionError
from glotta.kernels import Array
from glotta.models.base import Model
from glotta.models.classifier.bag import BagScorer
from glotta.models.classifier.results import Evidence, Prediction, Predictions
from glotta.models.classifier.scorer import Scorer
from glotta.models.classifier.softmax import EXCLUDED, NO_LABEL
from glotta.models.classifier.spelling import SpellingScorer
from glotta.models.classifier.tagging import Tagging
from glotta.models.classifier.tfidf import TfidfScorer
from glotta.models.file import ModelFile
from glotta.text.features import (
    MAX_CHARACTERS,
    chunks,
    encode_all,
    measure,
    written_words,
)

FEATURES = ("all", "words", "spelling")
MAX_LABELS = 10_000

Labels = str | Iterable[str] | None

_CHUNK_CHARACTERS = 1 << 16  # a thread's share at a time; it fits the core's cache
_COST_OF_A_TEXT = 30  # in characters
_MOST_PROBABILITIES = 1 << 22  # held at a time, when tagging
_new: Any = tuple.__new__


class Classifier(Model):
    """Gives a text one of `labels`, or several if `tagging` is set.

    `names` holds the full names of labels that have one.
    """

    kind = "classifier"

    def __new__(cls, file: ModelFile, threads: int | None = None) -> Classifier:
        from glotta.models.classifier.identifier import Identifier

        return super().__new__(Identifier if file.settings.get("features") == "spelling" else cls)

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        self.labels: tuple[str, ...] = tuple(file.settings["labels"])
        self.names: dict[str, str] = dict(file.settings.get("names", {}))
        self.features: str = file.settings["features"]
        if not (
            0 < len(set(self.labels)) == len(self.labels) <= MAX_LABELS
            and all(isinstance(text, str) for text in (*self.labels, *self.names.values()))
        ):
            raise ModelError("its labels are not distinct strings")
        if self.features not in FEATURES:
            raise ModelError(f"it has the unknown features {self.features!r}")
        bag_class = TfidfScorer if "weighting" in file.settings else BagScorer
        scorer_class = SpellingScorer if self.features == "spelling" else bag_class
        self.tagging = Tagging.read(file, len(self.labels))
        self._scorer: Scorer = scorer_class(file, len(self.labels))
        self._bias = np.array(file.array("bias", np.float32, len(self.labels)))
        if not (np.abs(self._bias) < 1e6).all():
            raise ModelError("its biases are not finite")
        answers = [*self.labels, self._scorer.no_answer]  # NO_LABEL is -1
        self._name_answers(answers, [Prediction] * len(answers))
        self._narrowed = lru_cache(maxsize=64)(self._narrow)

    @overload
    def classify(  # type: ignore[overload-overlap]
        self, text: str, *, top: None = None, labels: Labels = None, threshold: float = 0
    ) -> Prediction: ...
    @overload
    def classify(  # type: ignore[overload-overlap]
        self, text: str, *, top: int, labels: Labels = None, threshold: float = 0
    ) -> list[Prediction]: ...
    @overload
    def classify(
        self, text: Iterable[str], *, top: None = None, labels: Labels = None, threshold: float = 0
    ) -> Predictions: ...
    @overload
    def classify(
        self, text: Iterable[str], *, top: int, labels: Labels = None, threshold: float = 0
    ) -> list[list[Prediction]]: ...
    def classify(
        self,
        text: str | Iterable[str],
        *,
        top: int | None = None,
        labels: Labels = None,
        threshold: float = 0,
    ) -> Any:
        """The best label for a text, or for each of many; with `top`, a list of the best.

        `labels` narrows the choice. A text with nothing to read, or with no label as likely as
        `threshold`, gets probability 0 and the label "", or "und" from a model of languages.
        """
        bias = self._bias if labels is None else self._bias_for(labels)
        if top is None and isinstance(text, str) and len(text) <= MAX_CHARACTERS and not threshold:
            label, probability = self._scorer.predict_one(text, bias)
            if probability == 1:
                return self._certain[label]
            return _new(self._kinds[label], (self._labels[label], probability))
        if top is None:
            found, probabilities = self._predict(as_texts(text), bias, 1, threshold)
            best = self._predictions(found[:, 0], probabilities[:, 0])
            return best[0] if isinstance(text, str) else best
        if not isinstance(top, int | np.integer) or top < 1:
            raise OptionError(f"top must be a whole number of at least 1, not {top!r}.")
        top = min(top, int((bias > EXCLUDED).sum()))
        found, probabilities = self._predict(as_texts(text), bias, top, threshold)
        counts = (found != NO_LABEL).sum(axis=1).clip(1).tolist()
        rows = zip(found.tolist(), probabilities.tolist(), counts, strict=True)
        ranked = [
            list(map(self._prediction, best[:count], shares, strict=False))
            for best, shares, count in rows
        ]
        return ranked[0] if isinstance(text, str) else ranked

    @overload
    def tags(  # type: ignore[overload-overlap]
        self, text: str, *, labels: Labels = None, threshold: float | None = None
    ) -> list[Prediction]: ...
    @overload
    def tags(
        self, text: Iterable[str], *, labels: Labels = None, threshold: float | None = None
    ) -> list[list[Prediction]]: ...
    def tags(
        self, text: str | Iterable[str], *, labels: Labels = None, threshold: float | None = None
    ) -> Any:
        """Every label that holds for a text, the likeliest first.

        `threshold` replaces those that validation chose. Without it, a model that was trained with
        one label a text gives its best.
        """
        texts, bias = as_texts(text), self._bias_for(labels)
        check_threshold(threshold or 0)
        tagged: list[list[Prediction]] = []
        for start in range(0, len(texts), size := _MOST_PROBABILITIES // len(self.labels)):
            shares = self._predict(texts[start : start + size], bias, 0)[1]
            if threshold is not None:
                chosen = shares >= threshold
            elif self.tagging:
                chosen = self.tagging.holds(shares, best_too=labels is None)
            else:
                chosen = np.arange(len(self.labels)) == shares.argmax(axis=1)[:, None]
            rows, found = np.divmod(np.flatnonzero(chosen & (shares > 0)), len(self.labels))
            order = np.lexsort((-shares[rows, found], rows))
            flat = list(Classifier._predictions(self, found[order], shares[rows, found][order]))
            ends = np.searchsorted(rows, np.arange(len(shares) + 1)).tolist()
            tagged += [flat[first:end] for first, end in pairwise(ends)]
        return tagged[0] if isinstance(text, str) else tagged

    def probabilities(self, text: str | Iterable[str], *, labels: Labels = None) -> Array:
        """The probability of every label, in the order of the model's labels: a row for each text.

        A text with nothing to read gets a row of zeros.
        """
        rows = self._predict(as_texts(text), self._bias_for(labels), 0)[1]
        return rows[0] if isinstance(text, str) else rows

    @overload
    def explain(  # type: ignore[overload-overlap]
        self, text: str, *, words: int = 5, labels: Labels = None
    ) -> list[Evidence]: ...
    @overload
    def explain(
        self, text: Iterable[str], *, words: int = 5, labels: Labels = None
    ) -> list[list[Evidence]]: ...
    def explain(self, text: str | Iterable[str], *, words: int = 5, labels: Labels = None) -> Any:
        """The words that most favoured the answer over the runner-up, strongest first."""
        texts, bias = as_texts(text), self._bias_for(labels)
        pairs = self._predict(texts, bias, min(2, int((bias > EXCLUDED).sum())))[0].tolist()
        explained = []
        for one, pair in zip(texts, pairs, strict=True):
            totals: dict[str, float] = Counter()  # type: ignore[assignment]
            if pair[0] != NO_LABEL:
                written = written_words(one, self._scorer.folding)
                weights = self._scorer.weigh_words(one, written, pair[0], pair[-1])
                for word, weight in zip(written, weights.tolist(), strict=True):
                    totals[word] += weight
            ranked = sorted(totals.items(), key=lambda item: -item[1])[: max(words, 0)]
            explained.append([Evidence(*item) for item in ranked if item[1] > 0])
        return explained[0] if isinstance(text, str) else explained

    def _name_answers(self, labels: list[str], kinds: list[type[Prediction]]) -> None:
        """Set the label and the kind of result for each of the scorer's answers, and for none."""
        self._labels, self._kinds, self._answers = labels, kinds, np.array(labels, object)
        self._certain = [self._prediction(found, 1.0) for found in range(len(labels))]

    def _prediction(self, found: int, probability: float) -> Prediction:
        return tuple.__new__(self._kinds[found], (self._labels[found], probability))

    def _predictions(self, found: Array, probabilities: Array) -> Predictions:
        return Predictions(self._answers[found].tolist(), probabilities)

    def _predict(
        self, texts: list[str], bias: Array, top: int, threshold: float = 0
    ) -> tuple[Array, Array]:
        check_threshold(threshold)
        found = np.empty((len(texts), top), np.int32)
        probabilities = np.empty((len(texts), top or len(self.labels)), np.float32)

        def work(part: slice) -> None:
            some = texts[part]
            lengths = measure(some)
            for run in chunks(lengths, 8 * _CHUNK_CHARACTERS):
                answers = found[part][run], probabilities[part][run]
                self._scorer.predict(encode_all(some[run]), lengths[run], bias, *answers)

        # Each thread measures its own texts, so a sample decides how many it takes at a time.
        sample = measure(texts[:: len(texts) // 32 + 1]) + _COST_OF_A_TEXT
        size = _CHUNK_CHARACTERS * len(sample) // max(int(sample.sum()), 1) + 1
        if self.threads > 1:  # larger shares of a long list, so that threads wait less for the GIL
            size = min(max(len(texts) // (8 * self.threads) + 1, size), 4 * size)
        parts = [slice(start, start + size) for start in range(0, len(texts), size)]
        if min(self.threads, len(parts)) > 1:
            # The threads end with the call, so a process may fork at any other time.
            with ThreadPoolExecutor(min(self.threads, len(parts))) as pool:
                list(pool.map(work, parts))
        else:
            list(map(work, parts))
        if threshold:
            below = probabilities < threshold
            found[below], probabilities[below] = NO_LABEL, 0
        return found, probabilities

    def _bias_for(self, labels: Labels) -> Array:
        if labels is None:
            return self._bias
        return self._narrowed(*(labels.split(",") if isinstance(labels, str) else labels))

    def _narrow(self, *wanted: str) -> Array:
        numbers = {
            self.names.get(label, label).casefold(): n for n, label in enumerate(self.labels)
        }
        numbers |= {label.casefold(): number for number, label in enumerate(self.labels)}
        numbers |= {label: number for number, label in enumerate(self.labels)}
        if not wanted:
            raise OptionError("The list of labels to choose from is empty. Name at least one.")
        bias = np.full_like(self._bias, EXCLUDED)
        for label in map(str, wanted):
            number = numbers.get(label, numbers.get(label.strip().casefold()))
            if number is None:
                near = difflib.get_close_matches(label.casefold(), numbers, 1, 0.5)
                hint = f" Did you mean {self.labels[numbers[near[0]]]!r}?" if near else ""
                raise OptionError(
                    f"The model has no label {label!r}.{hint} `glotta info` lists them."
                )
            bias[number] = self._bias[number]
        return bias

    def _describe(self) -> dict[str, Any]:
        tags = {"several_labels": True} if self.tagging else {}
        return {"features": self.features, **tags, "labels": list(self.labels)}


def check_threshold(threshold: float) -> None:
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise OptionError(f"threshold must be a probability from 0 to 1, not {threshold!r}.")
