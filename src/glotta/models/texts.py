"""The texts that a caller gives a model."""

from collections.abc import Iterable
from typing import Any

from glotta.data.frames import as_texts
from glotta.errors import ItemError
from glotta.text.tokenizers import normalise


def strings(texts: str | Iterable[str]) -> list[str]:
    """One text, several, or a column of them, as a list."""
    several = isinstance(texts, Iterable) or hasattr(texts, "shape")
    items: list[Any] = as_texts(texts) if several and not isinstance(texts, bytes) else [texts]
    for index, item in enumerate(items):
        if not isinstance(item, str):
            raise ItemError(index, f"is {item!r:.40}, not a string.")
    return items


def normalise_all(texts: str | Iterable[str]) -> list[str]:
    return [normalise(text) for text in strings(texts)]
