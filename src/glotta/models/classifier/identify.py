"""Naming a text's language with the built-in model."""

from collections.abc import Iterable
from functools import cache
from typing import Any, overload

from glotta.models.classifier.model import Classifier, Labels
from glotta.models.classifier.results import Prediction, Predictions
from glotta.models.loading import load_as


@cache
def identifier(threads: int | None) -> Classifier:
    """The built-in model, which is loaded once for each thread count."""
    return load_as("languages", Classifier, threads)


@overload
def identify(  # type: ignore[overload-overlap]
    text: str, *, languages: Labels = None, top: None = None
) -> Prediction: ...
@overload
def identify(  # type: ignore[overload-overlap]
    text: str, *, languages: Labels = None, top: int
) -> list[Prediction]: ...
@overload
def identify(text: Iterable[str], *, languages: Labels = None, top: None = None) -> Predictions: ...
@overload
def identify(
    text: Iterable[str], *, languages: Labels = None, top: int
) -> list[list[Prediction]]: ...
def identify(text: str | Iterable[str], *, languages: Labels = None, top: int | None = None) -> Any:
    """The language of a text, or of each of many; with `top`, a list of the likeliest.

    Labels are ISO 639-1 codes, or 639-3 where there is none. `languages` narrows the choice.
    A text with no language gets "und".
    """
    return identifier(None).classify(text, top=top, labels=languages)
