"""Showing users' text and figures, without letting the text act in a terminal."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_LISTED = 12


def printable(text: str) -> str:
    """`text` with every control character but TAB written as an escape."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def shown(value: object) -> str:
    """A figure or a short list, as a person would read it."""
    if isinstance(value, list):
        brief = len(value) <= _LISTED and not any(isinstance(item, dict | list) for item in value)
        return ", ".join(map(shown, value)) if brief else f"{len(value)} (listed by --json)"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
