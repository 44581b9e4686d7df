"""Writing what is kept and what is dropped."""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from xopen import xopen

from glotta.data.formats import suffix_of
from glotta.errors import OptionError
from glotta.files import StrPath, check_writable, replacing, starts_like_model
from glotta.text.display import printable
from glotta.text.tokenizers import BREAKS

Write = Callable[[Iterable[str]], None]

TABLES = (".tsv", ".csv", ".jsonl")
_BREAK = re.compile(f"[{BREAKS}]")


def check_outputs(outputs: Sequence[StrPath], inputs: Sequence[StrPath]) -> None:
    """Refuse an output that is also an input, by any name, or that cannot be written."""
    files = [Path(output) for output in outputs if os.fspath(output) != "-"]
    if len({file.resolve() for file in files}) < len(files) or len(outputs) > len(files) + 1:
        raise OptionError("The kept and the rejected lines need a file each.")
    read = [
        os.fstat(0) if os.fspath(path) == "-" else Path(path).stat()
        for path in inputs
        if os.fspath(path) == "-" or Path(path).exists()
    ]
    for file in files:
        if file.exists() and any(os.path.samestat(file.stat(), other) for other in read):
            raise OptionError(f"{file} is an input, which is never overwritten. Name another file.")
        check_writable(file)
        if file.suffix == ".glotta" or (file.exists() and starts_like_model(file)):
            raise OptionError(f"{file} is the name of a model, not of data. Name another file.")


@contextmanager
def line_writer(path: StrPath) -> Iterator[Write]:
    """Writes lines to standard output for `-`, else to a file that appears when it is whole."""
    if os.fspath(path) == "-":
        shown = printable if sys.stdout.isatty() else str
        yield lambda lines: sys.stdout.writelines(f"{shown(line)}\n" for line in lines)
        return
    suffix = Path(path).suffix.removeprefix(".")
    packing = suffix if suffix in ("gz", "bz2", "xz", "zst") else None
    with replacing(path) as file:
        stream = xopen(file, "wb", threads=0, format=packing) if packing else file
        yield lambda lines: cast(None, stream.write("\n".join([*lines, ""]).encode()))
        if packing:
            stream.close()


def header(path: StrPath, names: Sequence[str]) -> list[str]:
    return [",".join(names)] if suffix_of(os.fspath(path)) == ".csv" else []


def formatted(path: StrPath, names: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Rows as CSV or JSON Lines if the path's name says so, and else with TABs between fields."""
    suffix = suffix_of(os.fspath(path))
    if suffix == ".jsonl":
        return [json.dumps(dict(zip(names, r, strict=True)), ensure_ascii=False) for r in rows]
    if suffix == ".csv":
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        return [text.getvalue()[:-1]] if text.tell() else []
    return ["\t".join([_BREAK.sub(" ", str(field)) for field in row]) for row in rows]
