"""One pass over a corpus of lines or pairs that keeps every entry, usable or not, as written."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise

from glotta.data.columns import Columns, Row, Schema
from glotta.data.formats import PLAIN, UNLABELLED, file_rows, suffix_of, take_head
from glotta.data.lines import FilePath, file_name, read_line_batches
from glotta.data.objects import object_rows
from glotta.data.report import MEMORY, Log, Report, quoted
from glotta.data.sources import AlignedFiles, Data, Source, tidied
from glotta.data.tables import FORMATS, TITLE
from glotta.errors import DataError, OptionError, listed

PAIR, LINE = ("source", "target"), ("text",)
_TEXT = {*map(quoted, ["text", "sentence", "utterance", "content", "message", "body", "document"])}
_BATCH = 10_000
_BATCH_CHARACTERS = 4_000_000


class _Listening(Log):
    """Puts what the reader skips among the rows, in order."""

    def __init__(self, report: Report, name: str, rows: list[Row], faults: dict[int, str]) -> None:
        super().__init__(report, name)
        self._rows, self._faults = rows, faults

    def skip(self, line: int, reason: str) -> None:
        if reason != TITLE:
            self._rows.append((line, ()))
            self._faults[line] = reason


class Entries:
    """`fields` is PAIR or LINE. `suffix` tells a file's format, and is None for other data."""

    def __init__(
        self,
        data: Data | None,
        aligned: tuple[FilePath | None, FilePath | None],
        columns: Columns,
        encoding: str,
    ) -> None:
        self.report = Report()
        self.faults: dict[int, str] = {}  # why the reader could not use a line
        self.suffix: str | None = None
        self._waiting: list[Row] = []
        self._written: list[str] = []  # the lines from number `_first` on
        self._first = 1
        if data is None and aligned[0] and aligned[1] and columns is None:
            self.fields: tuple[str, ...] = PAIR
            self.paths: Sequence[FilePath] = aligned[0], aligned[1]
            _, self._rows = next(AlignedFiles(*self.paths, encoding).parts(self.report))
            return
        if data is None or any(aligned):
            raise OptionError("Give either a file, or both --source and --target.")
        origin = Source.of(data, Schema(LINE), encoding)
        self.paths = origin.paths
        if len(self.paths) > 1:
            raise OptionError("Give one file at a time, or pipe several in with cat.")
        name = file_name(self.paths[0]) if self.paths else MEMORY
        log = _Listening(self.report, name, self._waiting, self.faults)
        named = None if columns is None else len(listed(columns))
        if self.paths:
            self.suffix = suffix_of(name)
            lines = chain.from_iterable(self._copied(self.paths[0], encoding))
            head = take_head(lines)
            self.fields = PAIR if (named or 1 + _holds_pairs(head, name)) > 1 else LINE
            rows = file_rows(chain(head, lines), Schema.of(self.fields, columns), log)
        else:
            items = iter(origin.items)
            first = list(islice(items, 1))
            self.fields = LINE if named == 1 or all(isinstance(i, str) for i in first) else PAIR
            rows = object_rows(chain(first, items), "records", Schema.of(self.fields, columns), log)
        self._rows = tidied(rows, log)

    def _copied(self, path: FilePath, encoding: str) -> Iterator[list[str]]:
        for lines in read_line_batches(path, encoding=encoding, size=1000):
            self._written += lines
            yield lines

    def batches(self) -> Iterator[tuple[list[str], list[Row], list[str]]]:
        """The lines above the rows, which only the first batch has; the rows; each as written."""
        waiting, characters = self._waiting, 0
        for row in self._rows:
            characters += len(row[1][0]) if row[1] else 0
            if waiting and (len(waiting) >= _BATCH or characters > _BATCH_CHARACTERS):
                yield self._take(row[0])
                characters = 0
            waiting.append(row)
        if waiting:
            yield self._take(self._first + len(self._written))

    def _take(self, following: int) -> tuple[list[str], list[Row], list[str]]:
        rows, lines = self._waiting[:], self._written
        self._waiting.clear()
        if self.suffix is None:
            return [], rows, []
        starts = [line - self._first for line, _ in rows] + [following - self._first]
        above, written = lines[: starts[0]], lines[starts[0] : starts[-1]]
        if len(written) != len(rows):  # a cell of a CSV file may hold line breaks
            written = ["\n".join(lines[start:stop]) for start, stop in pairwise(starts)]
        del lines[: starts[-1]]
        self._first = following
        return above, rows, written


def _holds_pairs(head: list[str], name: str) -> bool:
    """Whether these lines start a table with no text column. Commas alone do not make one."""
    layouts = []
    for fields in (LINE, PAIR):
        log = Log(Report(), name)
        with suppress(DataError):
            next(file_rows(iter(head), Schema(fields), log), None)
        layouts.append(log.report.files.get(name))
    as_lines, as_pairs = layouts
    if as_lines == PLAIN:
        if 2 * sum("\t" in line.strip() for line in head) > sum(map(bool, head)):
            return True
        if not as_pairs or as_pairs.format == FORMATS["\t"]:
            return False
        return not as_pairs.headless or suffix_of(name) == ".csv"
    if as_lines == UNLABELLED or (as_lines and as_lines.origins.get("text", "").lower() in _TEXT):
        return False
    return bool(as_pairs) or not as_lines
