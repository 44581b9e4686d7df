"""The classifier as a scikit-learn estimator. Only this module needs scikit-learn."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from glotta.errors import DataError, MissingExtraError
from glotta.kernels import Array
from glotta.training.classifier.api import train_classifier

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d
except ImportError as error:
    raise MissingExtraError("The scikit-learn estimator", "sklearn") from error


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw texts, so it needs no vectoriser. After `fit`, `model_` is the Classifier.

    The labels of `model_` are the positions in `classes_`, which may be of any type.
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

    def fit(self, X: Iterable[str], y: Any) -> Self:
        texts = _texts(X)
        check_classification_targets(y)
        self.classes_, numbers = np.unique(column_or_1d(y), return_inverse=True)
        if len(texts) != len(numbers):
            raise DataError(f"There are {len(texts):,} texts but {len(numbers):,} labels.")
        self.shares_ = np.bincount(numbers) / len(numbers)
        pairs = list(zip(map(str, numbers.tolist()), texts, strict=True))
        self.model_ = train_classifier(pairs, quiet=True, **self.get_params())
        return self

    def predict_proba(self, X: Iterable[str]) -> Array:
        """A row for each text. One with nothing to read gets the classes' shares in training."""
        check_is_fitted(self)
        found = self.model_.probabilities(_texts(X))
        rows = np.zeros((len(found), len(self.classes_)))
        rows[:, list(map(int, self.model_.labels))] = found
        rows[~rows.any(axis=1)] = self.shares_
        return np.asarray(rows / rows.sum(axis=1, keepdims=True))

    def predict(self, X: Iterable[str]) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _texts(X: Any) -> list[str]:
    """The texts of a list, an array, a series or a table of one column."""
    column = np.asarray(X if hasattr(X, "__len__") else list(X), dtype=object)
    if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        raise DataError("X must be a list or one column of texts.")
    texts: list[str] = column.ravel().tolist()
    if not all(isinstance(text, str) for text in texts):
        raise DataError("Each item of X must be a str. The estimator needs no vectoriser.")
    return texts
