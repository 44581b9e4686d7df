"""Records that can be read any number of times, in bounded memory."""

import marshal
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import IO

from glotta.data.report import Report
from glotta.errors import DataError

_CHUNK_RECORDS = 256


def batched[U](items: Iterable[U], size: int) -> Iterator[list[U]]:
    """Lists of `size` items, and a shorter one at the end."""
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


class Records[T: str | tuple[str, ...]]:
    """A stream of records. After a full pass, `report` says what was read and what was skipped.

    Each pass reads the files afresh. Data that can be read only `once`, a pipe or an iterator,
    is copied to a temporary file when the first pass starts.
    """

    def __init__(
        self,
        produce: Callable[[Report], Iterator[T]],
        unit: str,
        fields: tuple[str, ...],
        *,
        once: bool,
    ) -> None:
        self.report = Report(unit)
        self._produce = produce
        self._fields = fields
        self._once = once
        self._spool: _Spool[T] | None = None

    def __iter__(self) -> Iterator[T]:
        if not self._once:
            return self._read()
        if self._spool is None:
            self._spool = _Spool(self._read())
        return iter(self._spool)

    def _read(self) -> Iterator[T]:
        report = Report(self.report.unit)
        records = self._produce(report)
        first = next(records, None)
        if first is None:
            found = f"No usable {report.unit} in {', '.join(report.files)}."
            raise DataError(" ".join([found, *report.skip_lines(), "Check the data."]))
        texts: tuple[str, ...] = (first,) if isinstance(first, str) else first
        if self._fields[0] == "label":
            texts = ", ".join(texts[:-1]), texts[-1]
        report.first = dict(zip(self._fields, texts, strict=False))
        yield first
        count = 1
        for record in records:
            count += 1
            yield record
        report.count = count
        self.report = report


class _Spool[T: str | tuple[str, ...]]:
    """A copy on disk of records that cannot be produced again."""

    def __init__(self, records: Iterator[T]) -> None:
        import tempfile

        self._records: Iterator[T] | None = records
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._sizes: list[int] = []
        self._failure: BaseException | None = None
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[T]:
        with self._lock:
            self._fill()
        offset = 0
        for size in self._sizes:
            with self._lock:
                self._file.seek(offset)
                chunk = self._file.read(size)
            offset += size
            yield from marshal.loads(chunk)

    def _fill(self) -> None:
        records, self._records = self._records, None
        try:
            for chunk in batched(records or (), _CHUNK_RECORDS):
                self._sizes.append(self._file.write(marshal.dumps(chunk)))
        except BaseException as failure:
            self._failure = failure  # a later pass must not take the part for the whole
        if self._failure:
            raise self._failure
