"""What callers may pass as data, and the rows that it holds."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any, TypeAlias

from glotta.data.columns import Row, Schema
from glotta.data.formats import file_rows, suffix_of
from glotta.data.lines import FilePath, file_name, read_lines
from glotta.data.objects import object_rows
from glotta.data.report import MEMORY, Layout, Log, Report, counted
from glotta.errors import DataError
from glotta.unicode import normalize

Data: TypeAlias = FilePath | Iterable[Any]
"""A path, several paths, or records in memory."""

Part = tuple[Log, Iterator[Row]]  # one file's rows, their fields stripped and in NFC


@dataclass(frozen=True)
class Source:
    """Files, or else items in memory."""

    paths: Sequence[FilePath]
    items: Iterable[object]
    schema: Schema
    encoding: str

    @classmethod
    def of(cls, data: Data, schema: Schema, encoding: str) -> "Source":
        """Tell paths from records."""
        if isinstance(data, str | os.PathLike):
            return cls([data], (), schema, encoding)
        framed = isinstance(data, Mapping) or hasattr(data, "columns")
        if framed or isinstance(data, bytes) or not isinstance(data, Iterable):
            raise DataError(
                f"Data of type {type(data).__name__} cannot be read. Give a path or an iterable "
                "of records, such as a dictionary's items() or zip() over a table's columns."
            )
        start: list[object] = []
        if isinstance(data, Iterator):
            start = list(islice(data, 1))
            data = chain(start, data)
        elif isinstance(data, list | tuple | set):
            start = list(islice(data, 1))
        names = not isinstance(data, Iterator) and (
            len(schema.fields) > 1 or (start and all(map(_names_a_file, data)))
        )
        if start and isinstance(start[0], (str, os.PathLike) if names else os.PathLike):
            paths = list(data)
            if all(isinstance(path, str | os.PathLike) for path in paths):
                return cls(paths, (), schema, encoding)
            data = paths
        return cls([], data, schema, encoding)

    @property
    def once(self) -> bool:
        """Whether reading uses the data up."""
        return isinstance(self.items, Iterator) or any(map(_is_pipe, self.paths))

    def parts(self, report: Report) -> Iterator[Part]:
        """The rows of each file in turn."""
        for path in self.paths:
            log = Log(report, file_name(path))
            lines = read_lines(path, encoding=self.encoding)
            yield log, tidied(file_rows(lines, self.schema, log), log)
        if not self.paths:
            log = Log(report, MEMORY)
            yield log, tidied(object_rows(self.items, "records", self.schema, log), log)


@dataclass(frozen=True)
class AlignedFiles:
    """Sources and targets in two files, a pair on each line number."""

    source: FilePath
    target: FilePath
    encoding: str

    @property
    def once(self) -> bool:
        """Whether reading uses the data up."""
        return _is_pipe(self.source) or _is_pipe(self.target)

    def parts(self, report: Report) -> Iterator[Part]:
        """The pairs, as one part."""
        log = Log(report, f"{file_name(self.source)} and {file_name(self.target)}")
        log.describe(Layout("aligned lines"))
        yield log, tidied(self._rows(), log)

    def _rows(self) -> Iterator[Row]:
        sides = (read_lines(path, encoding=self.encoding) for path in (self.source, self.target))
        pairs = enumerate(zip_longest(*sides), 1)
        for line, (source, target) in pairs:
            if source is None or target is None:
                longer = line + sum(1 for _ in pairs)
                sources, targets = (line - 1, longer) if source is None else (longer, line - 1)
                raise DataError(
                    f"{file_name(self.source)} has {counted(sources, 'line')} but "
                    f"{file_name(self.target)} has {targets:,}. Each line of one must pair with "
                    "the same line of the other: look for a missing, split or extra blank line."
                )
            yield line, (source, target)


def tidied(rows: Iterator[Row], log: Log) -> Iterator[Row]:
    """Strip and normalise the fields, and refuse a file that is mostly malformed."""
    good = 0
    for line, fields in rows:
        cleaned = [normalize("NFC", field.strip()) for field in fields]
        if any(cleaned):
            good += 1
            yield line, cleaned
        else:
            yield line, ()
    if log.malformed > good:
        raise DataError(
            f"{log.first_fault}. Most rows are malformed ({log.malformed:,} of "
            f"{log.malformed + good:,}), read as {log.report.files[log.name]}. "
            "Give every row the same form, or choose other columns with --columns."
        )


def _names_a_file(item: object) -> bool:
    if not isinstance(item, str) or "://" in item:
        return False
    exists = re.search(r"[./\\]\w", item) and os.path.isfile(item)  # noqa: PTH113
    return bool(exists) or (
        " " not in item and suffix_of(item) in (".txt", ".tsv", ".csv", ".jsonl")
    )


def _is_pipe(path: FilePath) -> bool:
    # /dev/stdin may be a regular file whose position every reader shares.
    name = os.fspath(path)
    shared = name == "-" or name.startswith(("/dev/stdin", "/dev/fd/"))
    return shared or not os.path.isfile(name)  # noqa: PTH113
