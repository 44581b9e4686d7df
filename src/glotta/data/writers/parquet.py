"""Writing Parquet, where a column's type may show only late in the records."""

import datetime
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from glotta.data.parquet import ArrowBatch
from glotta.data.tables import RowBatch, Values
from glotta.data.writers.base import ColumnWriter, Sink, as_text, copy_out

# isort: split
import pyarrow as pa  # after the reader, which says how to install it
import pyarrow.parquet as pq

_GROUP_BYTES = 16 << 20
_UNFIT = (pa.ArrowException, OverflowError, TypeError, ValueError)


class ParquetWriter(ColumnWriter):
    """Starts a new part whenever the schema has to widen, and joins the parts at the end."""

    def __init__(
        self, sink: Sink, names: Sequence[str], added: Sequence[str], folder: Path | None
    ) -> None:
        super().__init__(sink, names)
        self._added, self._folder = added, folder
        self._parts: list[IO[bytes]] = []
        self._schema: Any = None
        self._writer: Any = None
        self._group: list[Any] = []

    def encode(self, batch: RowBatch, added: Values) -> Any:
        if not isinstance(batch, ArrowBatch):
            return super().encode(batch, added)
        records = batch.records
        for name, values in added.items():
            records = records.append_column(name, _array(values))
        return records

    def convert(self, columns: Values) -> Any:
        return pa.RecordBatch.from_arrays(list(map(_array, columns.values())), list(columns))

    def write(self, encoded: Any) -> None:
        if self._schema is None:
            self._start(encoded.schema)
        elif encoded.schema != self._schema:
            schema = self._widened(encoded)
            if schema != self._schema:
                self._start(schema)
            encoded = _conformed(encoded, schema)
        self._group.append(encoded)
        if sum(records.nbytes for records in self._group) > _GROUP_BYTES:
            self._flush()

    def _widened(self, records: Any) -> Any:
        """A schema for these records and all before. Values that share no type become text."""
        types = {field.name: field.type for field in self._schema}
        for field, column in zip(records.schema, records.columns, strict=True):
            both = [pa.schema([("", t)]) for t in (field.type, types.get(field.name, field.type))]
            try:
                types[field.name] = pa.unify_schemas(both, promote_options="permissive").types[0]
                column.cast(types[field.name])
            except _UNFIT:
                types[field.name] = pa.string()
        if list(types.values()) == self._schema.types:
            return self._schema
        own = {field.name: field for field in self._schema}
        names = sorted(types, key=lambda name: name in self._added)
        fields = [own.get(n, pa.field(n, pa.null())).with_type(types[n]) for n in names]
        return pa.schema(fields, self._schema.metadata)

    def _start(self, schema: Any) -> None:
        self._end_part()
        self._parts.append(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        self._schema, self._writer = schema, pq.ParquetWriter(self._parts[-1], schema)

    def _flush(self) -> None:
        if self._group:
            self._writer.write_table(pa.Table.from_batches(self._group, self._schema))
            self._group = []

    def _end_part(self) -> None:
        if self._writer:
            self._flush()
            self._writer.close()

    def finish(self) -> None:
        if self._schema is None:
            self.write(self.convert({str(name): [] for name in (*self.names, *self._added)}))
        while len(earlier := self._parts[:]) > 1:
            self._start(self._schema)
            for records in _read(earlier):
                self.write(records)
            del self._parts[: len(earlier)]
        self._end_part()
        copy_out(self._parts[0], self.sink)

    def close(self) -> None:
        with suppress(*_UNFIT, OSError, AttributeError):
            self._writer.close()
        for part in self._parts:
            part.close()


def _read(parts: list[IO[bytes]]) -> Iterator[Any]:
    for part in parts:
        with part:
            file = pq.ParquetFile(part, pre_buffer=False)
            for group in range(file.num_row_groups):
                yield from file.read_row_group(group, use_threads=False).to_batches()


def _conformed(records: Any, schema: Any) -> Any:
    columns = []
    for field in schema:
        if field.name not in records.schema.names:
            columns.append(pa.nulls(len(records), field.type))
        elif field.type == pa.string() != records[field.name].type:
            columns.append(_texts(records[field.name].to_pylist()))
        else:
            columns.append(records[field.name].cast(field.type))
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _array(values: list[Any]) -> Any:
    """Values in the type that they share, or else as text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {datetime.date, datetime.datetime}:  # a sheet gives midnight as a date
        values = [v and datetime.datetime.fromisoformat(v.isoformat()) for v in values]
    elif len(kinds) > 1 and kinds != {int, float}:
        return _texts(values)
    with suppress(*_UNFIT):
        array = pa.array(values)
        if "struct<>" not in str(array.type):  # which Parquet cannot hold
            return array
        if not any(values):
            return pa.nulls(len(values))
    return _texts(values)


def _texts(values: list[Any]) -> Any:
    pairs = zip(values, as_text(values), strict=True)
    return pa.array([None if value is None else text for value, text in pairs], pa.string())
