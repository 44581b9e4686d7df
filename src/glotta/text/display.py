"""Showing users' text in a terminal without letting it act there."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """`text` with every control character but TAB written as an escape."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)
