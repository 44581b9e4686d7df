"""The frames and columns of pandas, Polars and Arrow, none of which is imported."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from glotta.data.objects import numbered
from glotta.data.report import Log
from glotta.data.schema import Schema
from glotta.data.tables import (
    SAMPLE_ROWS,
    Malformed,
    RowBatch,
    Table,
    distinct,
    is_missing,
    locate,
    text_of,
)
from glotta.errors import DataError, ItemError

_BATCH_ROWS = 10_000


def is_frame(data: object) -> bool:
    kind = type(data)
    return hasattr(kind, "columns") and hasattr(kind, "shape")


def column_values(data: Any) -> list[Any] | None:
    """The values of a column or an array. None for anything else."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(type(data), method) and len(getattr(data, "shape", "1")) == 1:
            return list(getattr(data, method)())
    return None


def frame_table(frame: Any, schema: Schema, log: Log) -> Table:
    labels = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
    if not labels:
        raise DataError("The frame has no columns.")
    numbers = labels in (list(range(len(labels))), [f"column_{n}" for n in range(len(labels))])
    header = list(map(str, labels))
    sample = _rows(frame, 0, SAMPLE_ROWS)
    layout, fields = locate(
        schema, None if numbers and sample else header, sample, "frame", "The frame"
    )
    chunks: Iterator[list[Any]] = (
        _rows(frame, start, start + _BATCH_ROWS) for start in range(0, len(frame), _BATCH_ROWS)
    )
    return Table(layout, distinct(header), fields, numbered(chunks, RowBatch), unchecked=True)


def _rows(frame: Any, start: int, stop: int) -> list[tuple[Any, ...]]:
    if hasattr(frame, "iloc"):
        columns = [column.tolist() for _, column in frame.iloc[start:stop].items()]
        columns = [[None if is_missing(value) else value for value in c] for c in columns]
    else:
        part = frame.slice(start, stop - start)
        own = part.get_columns() if hasattr(part, "get_columns") else part.columns
        columns = [column_values(column) for column in own]
    return list(zip(*columns, strict=True))


def as_texts(texts: Any) -> list[str]:
    """One text, an iterable of them, a column or a frame, as a list. A column's nulls are empty."""
    if isinstance(texts, list):
        return texts
    if isinstance(texts, str):
        return [texts]
    if is_frame(texts):
        return _frame_texts(texts)
    values = column_values(texts)
    if values is None:
        if isinstance(texts, bytes | bytearray | Mapping) or not isinstance(texts, Iterable):
            raise DataError(f"Give a str, a list or a column of them, not {type(texts).__name__}.")
        return list(texts)
    if not set(map(type, values)) <= {str}:
        for index, value in enumerate(values):
            try:
                values[index] = value if type(value) is str else text_of(value)
            except Malformed as reason:
                raise ItemError(index, f"is {reason}.") from None
    return values


def _frame_texts(frame: Any) -> list[str]:
    labels = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
    if len(labels) != 1:
        raise DataError(
            f"The frame has {len(labels)} columns. Give the one that holds the text, "
            'as in frame["text"].'
        )
    return as_texts(frame[labels[0]])
