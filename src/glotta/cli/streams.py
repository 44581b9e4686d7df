"""Text in from arguments, a file or standard input; one line out for each line in."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from glotta.data import read_line_batches
from glotta.errors import OptionError
from glotta.text.display import printable

_to_json = json.JSONEncoder(ensure_ascii=False).encode


def input_batches(
    texts: list[str] | None, path: Path | None, encoding: str, size: int
) -> Iterator[list[str]]:
    """The command's input, in lists of at most `size` lines."""
    if texts and path:
        raise OptionError("Give the text as arguments or with -i, not both.")
    return iter([texts]) if texts else read_line_batches(path, encoding=encoding, size=size)


def write_lines(lines: Iterable[str]) -> None:
    """Print lines at once, so that a program that waits for its answer gets it."""
    shown = list(map(printable, lines) if sys.stdout.isatty() else lines)
    sys.stdout.write("\n".join([*shown, ""]))
    sys.stdout.flush()


def write_json(objects: Iterable[object]) -> None:
    """Print JSON Lines."""
    write_lines(map(_to_json, objects))
