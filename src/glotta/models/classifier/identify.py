"""Naming a text's language with the built-in model."""

from collections.abc import Iterable
from functools import cache
from typing import Any, overload

from glotta.models.classifier.identifier import Identification, Identifications, Identifier, Span
from glotta.models.classifier.model import Labels
from glotta.models.loading import load_as


@cache
def identifier(threads: int | None) -> Identifier:
    """The built-in model, which is loaded once for each thread count."""
    return load_as("languages", Identifier, threads)


@overload
def identify(  # type: ignore[overload-overlap]
    text: str, *, languages: Labels = None, top: None = None
) -> Identification: ...
@overload
def identify(  # type: ignore[overload-overlap]
    text: str, *, languages: Labels = None, top: int
) -> list[Identification]: ...
@overload
def identify(
    text: Iterable[str], *, languages: Labels = None, top: None = None
) -> Identifications: ...
@overload
def identify(
    text: Iterable[str], *, languages: Labels = None, top: int
) -> list[list[Identification]]: ...
def identify(text: str | Iterable[str], *, languages: Labels = None, top: int | None = None) -> Any:
    """The language of a text, or of each of many; with `top`, a list of the likeliest.

    Labels are ISO 639-1 codes, or 639-3 where there is none. `languages` narrows the choice. Junk
    gets "und", and so does a sentence that is clearly in none of `languages`.
    """
    return identifier(None).classify(text, top=top, labels=languages)


@overload
def identify_spans(  # type: ignore[overload-overlap]
    text: str, *, languages: Labels = None
) -> list[Span]: ...
@overload
def identify_spans(text: Iterable[str], *, languages: Labels = None) -> list[list[Span]]: ...
def identify_spans(text: str | Iterable[str], *, languages: Labels = None) -> Any:
    """The stretches of one language each, in order and covering the text; or those of many."""
    return identifier(None).spans(text, labels=languages)
