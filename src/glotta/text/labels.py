"""Several labels written in one cell, as `4,27` or `['tax', 'refund']`."""

import json
import re
from collections.abc import Collection
from contextlib import suppress

SEPARATORS = ",;|"
LIST = "[]"  # in place of a separator: lists as Python, NumPy or JSON writes them

_ITEM = re.compile(r"""'[^']*'|"[^"]*"|\d++""")
_LIST = re.compile(rf"\[(?: *+(?:{_ITEM.pattern}),?)*+ *\]")
_RANGE = re.compile(r"\[\d+, *\d+\]")
_HALF = re.compile(r"\d+,5")  # a rating, with a decimal comma


def split_label(cell: str, separator: str | None) -> list[str]:
    """The labels in a cell."""
    parts = cell.split(separator) if separator else [cell]
    if separator == LIST and _LIST.fullmatch(cell):
        parts = list(map(_unquoted, _ITEM.findall(cell)))
    return [" ".join(part.split()) for part in parts if part.strip()]


def guess_separator(cells: Collection[str]) -> str | None:
    """The mark that joins labels which also stand alone: `a,b` beside `a` and `b`, if any."""
    if all(map(_LIST.fullmatch, cells)) and not all(map(_RANGE.fullmatch, cells)):
        return LIST
    alone = {cell.casefold() for cell in cells}
    for mark in SEPARATORS:
        joined = [cell for cell in alone if mark in cell and not _HALF.fullmatch(cell)]
        whole = sum(alone.issuperset(split_label(cell, mark)) for cell in joined)
        if 2 * whole > len(joined):
            return mark
    return None


def _unquoted(item: str) -> str:
    with suppress(ValueError):
        return str(json.loads(item))
    return item if item.isdigit() else item[1:-1]
