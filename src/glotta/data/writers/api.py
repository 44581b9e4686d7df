"""Choosing a writer, and the file that it fills."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from glotta.data.lines import MEMORIES, SHEETS, sheet_of, suffix_of
from glotta.data.tables import JSON_LINES, Table
from glotta.data.writers.base import Make, Sink, Spooled, Writer
from glotta.data.writers.text import Copier, DelimitedWriter, JsonLinesWriter
from glotta.errors import OptionError
from glotta.files import StrPath, blaming, check_writable, replacing, starts_like_model
from glotta.text.display import printable

_WRITTEN = (".csv", ".tsv", *JSON_LINES, ".parquet", ".xlsx", ".ods")
_NOT_WRITTEN = (".json", ".arrow", ".feather", ".db", ".sqlite", ".zip", *SHEETS, *MEMORIES)
_PACKINGS = (".gz", ".bz2", ".xz", ".zst")


def names_a_table(path: StrPath) -> bool:
    return suffix_of(os.fspath(path)) in _WRITTEN


def check_outputs(outputs: Sequence[StrPath], inputs: Sequence[StrPath]) -> None:
    """Refuse an output that is a model, is an input by any name, or cannot be written."""
    files = [Path(output) for output in outputs if os.fspath(output) != "-"]
    if len({file.resolve() for file in files}) < len(files) or len(outputs) > len(files) + 1:
        raise OptionError("The kept and the rejected lines need a file each.")
    read = []
    for name in (sheet_of(path)[0] for path in inputs):
        with suppress(OSError):
            read.append(os.fstat(0) if name == "-" else Path(name).stat())
    for file in files:
        if file.exists() and any(os.path.samestat(file.stat(), other) for other in read):
            raise OptionError(f"{file} is an input, which is never overwritten. Name another file.")
        check_writable(file)
        if file.suffix == ".glotta" or (file.exists() and starts_like_model(file)):
            raise OptionError(f"{file} is the name of a model, not of data. Name another file.")
        suffix = suffix_of(file.name)
        own = suffix == ".json" and suffix in (suffix_of(os.fspath(path)) for path in inputs)
        packed = file.suffix.lower() in _PACKINGS and suffix in (".parquet", *SHEETS)
        unwritten = suffix in _NOT_WRITTEN and suffix not in _WRITTEN and not own
        if packed or unwritten or sheet_of(file)[1]:
            raise OptionError(
                f"glotta does not write {file.name}. End the name in one of {', '.join(_WRITTEN)}."
            )


@contextmanager
def sink(path: StrPath) -> Iterator[Sink]:
    """Takes bytes for a file that appears when it is whole, or for standard output."""
    if os.fspath(path) == "-":
        yield _print
        return
    with ExitStack() as stack:
        file = stack.enter_context(replacing(path))
        if (suffix := Path(path).suffix.lower()) in _PACKINGS:
            from xopen import xopen

            file = stack.enter_context(xopen(file, "wb", threads=0, format=suffix[1:]))
        yield file.write


def _print(content: bytes) -> None:
    text = content.decode()
    sys.stdout.write("\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text)
    sys.stdout.flush()


@contextmanager
def writing(
    write: Sink, path: StrPath, table: Table, added: Sequence[str] = ()
) -> Iterator[Writer]:
    """A writer of the table's records, with the `added` columns.

    A name that says no format means the table's own, or TSV if that is not text.
    """
    suffix = suffix_of(os.fspath(path)).replace(".ndjson", ".jsonl")
    suffix = suffix if suffix in _WRITTEN else table.suffix or ".tsv"
    folder = None if os.fspath(path) == "-" else Path(path).resolve().parent
    with blaming(path), ExitStack() as stack:
        writer: Writer
        if suffix == table.suffix and (not added or table.separator or table.keyed):
            writer = Copier(write, table, added)
        elif suffix == ".jsonl":
            writer = JsonLinesWriter(write, table.names)
        elif suffix == ".parquet":
            from glotta.data.writers.parquet import ParquetWriter

            writer = ParquetWriter(write, table.names, added, folder)
        else:
            if suffix in SHEETS:
                from glotta.data.writers.sheets import OdsWriter, XlsxWriter

                kind = XlsxWriter if suffix == ".xlsx" else OdsWriter
                make: Make = partial(kind, write, table.names, folder)
            else:
                headed = suffix == ".csv" or table.named or bool(added)
                make = partial(DelimitedWriter, write, table, suffix, headed)
            every = [*table.names, *added]
            writer = Spooled(make, table.names, added, folder) if table.keyed else make(every)
        stack.callback(writer.close)
        yield writer
        writer.finish()
