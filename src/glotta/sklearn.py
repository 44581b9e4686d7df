"""The classifier as a scikit-learn estimator. Only this module needs scikit-learn."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from glotta.errors import DataError, MissingExtraError
from glotta.kernels import Array
from glotta.models.classifier.model import Classifier
from glotta.training.budget import Budget
from glotta.training.classifier.defaults import name_as_text
from glotta.training.classifier.fitting import LabelledText, fit_classifier
from glotta.training.progress import Progress

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d
except ImportError as error:
    raise MissingExtraError("The scikit-learn estimator", "sklearn") from error


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw texts, so it needs no vectoriser. After `fit`, `model_` is the Classifier.

    `y` is a label for each text, a list of labels for each, or a matrix of 0 and 1. The last two
    are predicted as such a matrix, with a column for each of `classes_`. The labels of `model_` are
    the positions in `classes_`, which may be of any type.
    """

    def __init__(
        self,
        features: str = "all",
        epochs: int | None = None,
        time: str | float | None = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.features = features
        self.epochs = epochs
        self.time = time
        self.seed = seed
        self.threads = threads

    def fit(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> Self:
        texts, (self.classes_, members, several) = _texts(X), _targets(y)
        if len(texts) != len(members):
            raise DataError(f"There are {len(texts):,} texts but {len(members):,} labels.")
        weights = _weights(sample_weight, len(texts))
        sizes, flat = list(map(len, members)), [number for own in members for number in own]
        self.shares_ = np.bincount(flat, np.repeat(weights, sizes), len(self.classes_)) / len(texts)
        rows = (
            LabelledText(tuple(map(str, own)), text, weight)
            for own, text, weight in zip(members, texts, weights.tolist(), strict=True)
            if weight and text.strip()
        )
        with Progress(quiet=True) as progress:
            file = fit_classifier(
                rows,
                Budget.of(self.time, self.epochs, None),
                progress,
                features=self.features,
                several=several,
                seed=self.seed,
                hint=lambda label: name_as_text(str(self.classes_[int(label)])),
            )
        if file.record.get("interrupted"):  # or a search would go on to the next fit
            raise KeyboardInterrupt
        self.model_ = Classifier(file, self.threads)
        return self

    def predict_proba(self, X: Iterable[str]) -> Array:
        """A row for each text. One with nothing to read gets the classes' shares in training."""
        check_is_fitted(self)
        rows = self._by_class(self.model_.probabilities(_texts(X)).astype(float))
        rows[~rows.any(axis=1)] = self.shares_
        return rows if self.model_.tagging else np.asarray(rows / rows.sum(axis=1, keepdims=True))

    def predict(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        if tagging := self.model_.tagging:
            return self._by_class(tagging.holds(self.model_.probabilities(_texts(X))).astype(int))
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _by_class(self, by_label: Array) -> Array:
        rows = np.zeros((len(by_label), len(self.classes_)), by_label.dtype)
        rows[:, list(map(int, self.model_.labels))] = by_label
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags


def _targets(y: Any) -> tuple[Array, list[list[int]], bool]:
    """The classes, each text's positions in them, and whether a text may have several."""
    y = y.toarray() if hasattr(y, "toarray") else y
    cells = np.asarray(y, dtype=object)
    if cells.ndim == 2 and cells.shape[1] > 1 and np.isin(cells, (0, 1)).all():
        classes, matrix = np.arange(cells.shape[1]), cells.astype(bool)
    elif (cells.ndim == 2 and cells.shape[1] > 1) or any(map(_is_collection, cells.flat)):
        binarizer = MultiLabelBinarizer()
        matrix = binarizer.fit_transform(own if _is_collection(own) else [own] for own in cells)
        classes = binarizer.classes_
        check_classification_targets(classes.tolist())
    else:
        check_classification_targets(y)
        classes, numbers = np.unique(column_or_1d(y), return_inverse=True)
        return classes, numbers[:, None].tolist(), False
    return classes, [np.flatnonzero(row).tolist() for row in matrix], True


def _is_collection(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset | np.ndarray)


def _weights(given: Any, count: int) -> Array:
    """Scaled to a mean of 1."""
    weights = np.ones(count) if given is None else np.asarray(given, float)
    if weights.shape != (count,) or not (0 < weights.sum() < np.inf and weights.min() >= 0):
        raise DataError("sample_weight must be a number for each text, none below 0 and not all 0.")
    return np.asarray(weights / weights.mean())


def _texts(X: Any) -> list[str]:
    """The texts of a list, an array, a series or a table of one column."""
    column = np.asarray(X if hasattr(X, "__len__") else list(X), dtype=object)
    if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        raise DataError("X must be a list or one column of texts.")
    texts: list[str] = column.ravel().tolist()
    if not all(isinstance(text, str) for text in texts):
        raise DataError("Each item of X must be a str. The estimator needs no vectoriser.")
    return texts
