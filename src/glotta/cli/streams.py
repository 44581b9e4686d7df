"""Text in from arguments, a file or standard input; one line out for each line in."""

import json
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from glotta.data import read_line_batches
from glotta.errors import DataError, ItemError, OptionError
from glotta.text.display import printable

to_json = json.JSONEncoder(ensure_ascii=False).encode


def answer_batches(
    answer: Callable[[list[str]], None],
    texts: list[str] | None,
    path: Path | None,
    encoding: str,
    size: int,
) -> int:
    """Pass the input to `answer` batch by batch, and count it. A refused text ends the input."""
    if texts and path:
        raise OptionError("Give the text as arguments or with -i, not both.")
    done = 0
    for batch in [texts] if texts else read_line_batches(path, encoding=encoding, size=size):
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
    write_lines(map(to_json, objects))


def print_notes(notes: Iterable[str]) -> None:
    """Tell the user something, beside the output."""
    sys.stderr.writelines(f"{printable(note)}\n" for note in notes)
