"""Parquet, through pyarrow."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from glotta.data.lines import FilePath, open_file
from glotta.data.report import Log
from glotta.data.schema import Schema
from glotta.data.tables import SAMPLE_ROWS, Piece, RowBatch, Table, distinct, locate, ready
from glotta.errors import DataError, GlottaError, MissingExtraError

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    raise MissingExtraError("Parquet", "parquet") from error

_BATCH_BYTES = 2 << 20
_BATCH_ROWS = 20_000


@dataclass
class ArrowBatch(RowBatch):
    """Records that stay in Arrow's columns, with their types."""

    def column(self, key: Any) -> list[Any]:
        column = self.records.column(key)
        if pa.types.is_binary(column.type):  # how older programs store text
            with suppress(pa.ArrowInvalid):
                column = column.cast(pa.string())
        try:
            return list(column.to_pylist())
        except ValueError, OverflowError:  # times that Python's types cannot hold
            return list(column.cast(pa.string()).to_pylist())

    def _taken(self, indexes: list[int]) -> Any:
        return self.records.take(pa.array(indexes, pa.int64()))


def parquet_table(path: FilePath, schema: Schema, log: Log) -> Table:
    with _blaming(log.name), open_file(path) as stream:
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        empty = pa.RecordBatch.from_pylist([], file.schema_arrow)
        first = next(file.iter_batches(SAMPLE_ROWS, use_threads=False), empty)
        names = distinct(first.schema.names)
        rows = list(zip(*ArrowBatch((), first).columns(names).values(), strict=True))
    if not names:
        raise DataError(f"{log.name} is empty. Check that it is the right file.")
    layout, fields = locate(schema, names, rows, "Parquet", log.name)
    size = min(_BATCH_ROWS, _BATCH_BYTES * len(first) // max(first.nbytes, 1) + 1)
    return Table(layout, names, fields, _pieces(path, size, empty, log.name))


def _pieces(path: FilePath, size: int, empty: Any, name: str) -> Iterator[Piece]:
    first = 1
    with _blaming(name), open_file(path) as stream:
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        for records in file.iter_batches(size, use_threads=False):
            yield ready(ArrowBatch(range(first, first + len(records)), records))
            first += len(records)
    if first == 1:
        yield ready(ArrowBatch((), empty))  # which still has its types


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except GlottaError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DataError(
            f"{name} is cut short, damaged or not Parquet ({str(error).strip()[:200]}). "
            "Copy or download it again."
        ) from None
