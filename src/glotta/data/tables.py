"""An open table of any format: whole records in batches, and the texts that they hold."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from numbers import Real
from operator import itemgetter
from typing import Any, Self

from glotta.data.columns import Choice, choose
from glotta.data.lines import SHEETS
from glotta.data.names import TURNS, name_key
from glotta.data.report import Layout, quoted
from glotta.data.schema import Schema

JSON_LINES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_LINES, ".parquet", *SHEETS)

BLANK, REPEATED, COMMENT = "blank", "repeated header", "comment"
NOT_RECORDS = BLANK, REPEATED, COMMENT  # the reasons to skip a row that is not malformed
HALF_PAIR = "half of a surrogate pair, which is not text"
SEVERAL = "\0"  # stands before each of a record's labels, if it has a list of them
ABSENT = object()  # the value of a key that a record lacks
SAMPLE_ROWS = 200

Address = tuple[str | int, ...]  # a column's name or index, then any keys inside its values
Values = dict[str, list[Any]]  # by column


class Malformed(Exception):
    """A record cannot be used, for the reason given."""


@dataclass
class RowBatch:
    """Consecutive records, here as rows of cells that are at least as wide as the table."""

    lines: Sequence[int]
    records: Any
    faults: dict[int, str] = field(default_factory=dict)  # why a record is of no use, by its index
    written: list[Any] | None = None  # each record as it stands in a text file: str or bytes

    def column(self, key: Any) -> list[Any]:
        return list(map(itemgetter(key), self.records))

    def columns(self, names: Sequence[str]) -> Values:
        """Every column, under the table's names."""
        return {name: self.column(index) for index, name in enumerate(names)}

    def take(self, indexes: list[int]) -> Self:
        """Some of the records."""
        faults = self.faults and {
            new: self.faults[old] for new, old in enumerate(indexes) if old in self.faults
        }
        return replace(
            self,
            lines=[self.lines[index] for index in indexes],
            records=self._taken(indexes),
            faults=dict(faults),
            written=self.written and [self.written[index] for index in indexes],
        )

    def _taken(self, indexes: list[int]) -> Any:
        return [self.records[index] for index in indexes]


Piece = Callable[[], RowBatch]  # a batch whose parsing is left to the process that will use it


def ready(batch: RowBatch) -> Piece:
    return partial(_same, batch)


def _same(batch: RowBatch) -> RowBatch:
    return batch


@dataclass
class Table:
    """`names` are distinct. Records that are objects may have further keys."""

    layout: Layout
    names: list[str]
    fields: dict[str, list[Address]]
    pieces: Iterator[Piece]
    from_bytes: Callable[[str, range, bytes], RowBatch] | None = None  # parses a file's whole lines
    suffix: str | None = None  # of a text format, in which records can be copied as written
    separator: str = ""
    above: list[str] = field(default_factory=list)  # the header and its title, as written
    for_excel: bool = False  # it came from there, and Excel reads UTF-8 only after a BOM
    keyed: bool = False  # the records are objects
    unchecked: bool = False  # strings may hold surrogates

    @property
    def named(self) -> bool:
        """Whether the columns' names are the user's own."""
        return bool(self.layout.origins) and not self.layout.headless

    def batches(self) -> Iterator[RowBatch]:
        return (piece() for piece in self.pieces)

    def values(self, batch: RowBatch, address: Address) -> list[Any]:
        found = batch.column(address[0])
        for key in address[1:]:
            found = [v.get(key, ABSENT) if isinstance(v, Mapping) else ABSENT for v in found]
        return found

    def texts(self, batch: RowBatch, *, required: bool = True) -> list[list[str]]:
        """Each field's texts. A value that cannot be text is empty, and joins the batch's faults.

        So does the lack of a key, if keys are `required`.
        """
        sides = []
        for name, addresses in self.fields.items():
            parts = [self._texts(batch, name, address, required) for address in addresses]
            joined = (" ".join(filter(None, texts)) for texts in zip(*parts, strict=True))
            sides.append(list(joined) if parts[1:] else parts[0])
        return sides

    def _texts(self, batch: RowBatch, name: str, address: Address, required: bool) -> list[str]:
        values = self.values(batch, address)
        if set(map(type, values)) <= {str} and not (self.unchecked and _has_half("".join(values))):
            return values
        texts = [""] * len(values)
        for index, value in enumerate(values):
            try:
                if value is not ABSENT:
                    texts[index] = _labels(value) if name == "label" else text_of(value)
                elif required:
                    raise Malformed(f"no key {quoted(str(address[-1]))}")
            except Malformed as reason:
                batch.faults.setdefault(index, str(reason))
        return texts


def locate(
    schema: Schema,
    header: Sequence[str] | None,
    rows: Sequence[Sequence[object]],
    kind: str,
    where: str,
    *,
    by_name: bool = False,
) -> tuple[Layout, dict[str, list[Address]]]:
    """Find the fields among the columns, and among the keys of values that are objects."""
    width = len(header or rows[0])
    columns: list[tuple[str, Address, list[object]]] = []
    for index in range(width):
        name = header[index].strip() if header else f"column {index + 1}"
        address = (header[index] if header and by_name else index,)
        columns += _leaves(name, address, [row[index] for row in rows])
    shown = [name for name, _, _ in columns]
    turns = [index for index, name in enumerate(shown) if name_key(name) in TURNS]
    if schema.turns and turns and not schema.columns:
        choice: Choice = {"turns": (turns[0],)}
    else:
        rows = list(zip(*(values for _, _, values in columns), strict=True))
        choice = choose(schema, shown if header else None, rows, where)
        if schema.turns and len(choice) == 1:
            choice = {"turns": choice[schema.fields[0]]}
    shown = list(map(quoted, shown)) if header else shown
    origins = {name: " and ".join(shown[i] for i in group) for name, group in choice.items()}
    used = {index for group in choice.values() for index in group}
    unused = tuple(
        shown[index]
        for index, (_, _, values) in enumerate(columns)
        if index not in used and any(value not in (None, "") for value in values)
    )
    fields = {name: [columns[index][1] for index in group] for name, group in choice.items()}
    return Layout(kind, origins, headless=not header, unused=unused), fields


def _leaves(
    name: str, address: Address, values: list[Any]
) -> Iterator[tuple[str, Address, list[object]]]:
    """A column, or its parts: `meta.title`, but plain `en` for `{"translation": {"en": ...}}`."""
    keys = dict.fromkeys(key for value in values if isinstance(value, Mapping) for key in value)
    if not keys or len(keys) > 50 or len(address) > 3:
        yield name, address, [v.tolist() if hasattr(v, "tolist") else v for v in values]
        return
    for key in keys:
        inner = [value.get(key) if isinstance(value, Mapping) else None for value in values]
        part = str(key) if name == "translation" else f"{name}.{key}"
        yield from _leaves(part, (*address, key), inner)


def distinct(names: Iterable[str]) -> list[str]:
    """Names for the columns of a table, where some are empty or alike."""
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column_{number}"
        while name in found:
            name = f"{name}_{number}"
        found[name] = None
    return list(found)


def headless_names(fields: dict[str, list[Address]], width: int) -> list[str]:
    """Names for columns that have none: that of the field, where a column is one."""
    known = {group[0][0]: name for name, group in fields.items() if len(group) == 1}
    return distinct(known.get(index, "") for index in range(width))


def is_missing(value: object) -> bool:
    """Whether this is a null of Python's, NumPy's or pandas'."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def text_of(value: object) -> str:
    """A cell as text. A null is empty."""
    if isinstance(value, str):
        if _has_half(value):
            raise Malformed(HALF_PAIR)
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, Real | Decimal | datetime.date | datetime.time | datetime.timedelta):
        return str(value).removesuffix(".0")
    if hasattr(value, "tolist"):
        return text_of(value.tolist())
    raise Malformed(f"a value of type {type(value).__name__} where text should be")


def _labels(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple | set):
        return text_of(value)
    labels = map(text_of, value)
    return SEVERAL + SEVERAL.join(sorted(labels) if isinstance(value, set) else labels)


def _has_half(text: str) -> bool:
    try:
        return not (text.isascii() or text.encode())
    except UnicodeEncodeError:
        return True
