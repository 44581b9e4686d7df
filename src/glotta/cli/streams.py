"""Text in from arguments, a file or standard input; one line out for each line in."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from glotta.data import read_line_batches
from glotta.errors import DataError, ItemError, OptionError
from glotta.text.display import printable

_to_json = json.JSONEncoder(ensure_ascii=False).encode


def input_batches(
    texts: list[str] | None, path: Path | None, encoding: str, size: int
) -> Iterator[list[str]]:
    """The command's input, in lists of at most `size` lines."""
    if texts and path:
        raise OptionError("Give the text as arguments or with -i, not both.")
    return iter([texts]) if texts else read_line_batches(path, encoding=encoding, size=size)


def answer_batches(
    answer: Callable[[list[str]], None],
    texts: list[str] | None,
    path: Path | None,
    encoding: str,
    size: int,
) -> int:
    """Pass the input to `answer` batch by batch, and count it. A refused text ends the input."""
    done = 0
    for batch in input_batches(texts, path, encoding, size):
        try:
            answer(batch)
        except ItemError as error:
            if error.index:
                with suppress(ItemError):
                    answer(batch[: error.index])
            where = "Argument" if texts else f"{path or 'Standard input'}, line"
            raise DataError(f"{where} {done + error.index + 1} {error.problem}") from error
        done += len(batch)
    return done


def write_text(text: str) -> None:
    """Print a part of a line at once."""
    print(printable(text) if sys.stdout.isatty() else text, end="", flush=True)


def write_lines(lines: Iterable[str]) -> None:
    """Print lines at once, so that a program that waits for its answer gets it."""
    shown = list(map(printable, lines) if sys.stdout.isatty() else lines)
    sys.stdout.write("\n".join([*shown, ""]))
    sys.stdout.flush()


def write_json(objects: Iterable[object]) -> None:
    """Print JSON Lines."""
    write_lines(map(_to_json, objects))
