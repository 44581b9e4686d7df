"""What callers may pass as data, and the rows that it holds."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

from glotta.data.formats import open_table
from glotta.data.frames import column_values, frame_table, is_frame
from glotta.data.headers import Row
from glotta.data.lines import FilePath, file_name, is_pipe, read_lines, suffix_of
from glotta.data.objects import memory_table, numbered, turns_of
from glotta.data.records import batched
from glotta.data.report import MEMORY, Layout, Log, Report, counted
from glotta.data.schema import PAIR, Schema
from glotta.data.tables import BLANK, NOT_RECORDS, TABLE_SUFFIXES, Malformed, RowBatch, Table
from glotta.errors import DataError
from glotta.unicode import normalize

type Data = FilePath | Iterable[Any]
"""A path, several paths, a data frame, or records in memory."""

_BATCH_LINES = 500


@dataclass(frozen=True)
class Source:
    """Files, or else items in memory."""

    paths: Sequence[FilePath]
    items: Iterable[object]
    schema: Schema
    encoding: str

    @classmethod
    def of(cls, data: Data, schema: Schema, encoding: str) -> Source:
        """Tell paths from records."""
        if isinstance(data, str | os.PathLike):
            return cls([data], (), schema, encoding)
        if is_frame(data):
            return cls([], data, schema, encoding)
        if (values := column_values(data)) is not None:
            return cls([], values, schema, encoding)
        if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
            raise DataError(
                f"Data of type {type(data).__name__} cannot be read. Give a path, a data frame or "
                "an iterable of records, such as a dictionary's items()."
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
        return isinstance(self.items, Iterator) or any(map(is_pipe, self.paths))

    def tables(self, report: Report) -> Iterator[tuple[Log, Table]]:
        """Each file in turn."""
        for path in self.paths:
            log = Log(report, file_name(path))
            yield log, open_table(path, self.schema, self.encoding, log, size=_BATCH_LINES)
        if not self.paths:
            log = Log(report, MEMORY)
            table = (frame_table if is_frame(self.items) else memory_table)(
                self.items, self.schema, log
            )
            log.describe(table.layout)
            yield log, table


@dataclass(frozen=True)
class AlignedFiles:
    """Sources and targets in two files, a pair on each line number."""

    paths: tuple[FilePath, FilePath]
    encoding: str

    @property
    def once(self) -> bool:
        """Whether reading uses the data up."""
        return any(map(is_pipe, self.paths))

    def tables(self, report: Report) -> Iterator[tuple[Log, Table]]:
        """The pairs, as one table."""
        log = Log(report, " and ".join(map(file_name, self.paths)))
        log.describe(layout := Layout("aligned lines"))
        pieces = numbered(batched(self._pairs(), _BATCH_LINES), RowBatch)
        yield log, Table(layout, list(PAIR), {"source": [(0,)], "target": [(1,)]}, pieces)

    def _pairs(self) -> Iterator[tuple[str, str]]:
        sides = (read_lines(path, encoding=self.encoding) for path in self.paths)
        pairs = enumerate(zip_longest(*sides), 1)
        for line, (source, target) in pairs:
            if source is None or target is None:
                longer = line + sum(1 for _ in pairs)
                sources, targets = (line - 1, longer) if source is None else (longer, line - 1)
                raise DataError(
                    f"{file_name(self.paths[0])} has {counted(sources, 'line')} but "
                    f"{file_name(self.paths[1])} has {targets:,}. Each line of one must pair with "
                    "the same line of the other: look for a missing, split or extra blank line."
                )
            yield source, target


def tidy(texts: Iterable[str]) -> list[str]:
    """Stripped, and in NFC."""
    return [text if text.isascii() else normalize("NFC", text) for text in map(str.strip, texts)]


def rows_of(table: Table, log: Log) -> Iterator[Row]:
    """The tidy fields of each sound record. A blank one has none, or only empty ones."""
    count = 0
    for batch in table.batches():
        whole = "turns" in table.fields
        fields: Iterable[Any] = (
            table.values(batch, table.fields["turns"][0])
            if whole
            else zip(*map(tidy, table.texts(batch)), strict=True)
        )
        rows = zip(batch.lines, fields, strict=True)
        count += len(batch.lines) - sum(fault in NOT_RECORDS for fault in batch.faults.values())
        if not whole and not batch.faults:
            yield from rows
            continue
        for index, (line, found) in enumerate(rows):
            try:
                if index in batch.faults:
                    raise Malformed(batch.faults[index])
                yield line, tidy(turns_of(found, line, log)) if whole else found
            except Malformed as fault:
                if str(fault) == BLANK:
                    yield line, ()
                else:
                    (log.skip if str(fault) in NOT_RECORDS else log.reject)(line, str(fault))
    log.require_mostly_sound(count)


def _names_a_file(item: object) -> bool:
    if not isinstance(item, str) or "://" in item:
        return False
    exists = re.search(r"[./\\]\w", item) and os.path.isfile(item)  # noqa: PTH113
    return bool(exists) or (" " not in item and suffix_of(item) in (".txt", *TABLE_SUFFIXES))
