"""Writing CSV, TSV and JSON Lines."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from glotta.data.delimited import DelimitedBatch
from glotta.data.objects import ObjectBatch
from glotta.data.tables import RowBatch, Table, Values
from glotta.data.writers.base import ColumnWriter, Sink, Writer, as_text, json_lines

_BOM = "\ufeff"
_BREAK = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]")
# What a spreadsheet would compute. A number is no formula, nor is `@name`.
_FORMULA = re.compile(r"\s*+(?:=|[-+](?!\d*[.,]?\d+(?:[eE][-+]?\d+)?%?\Z)|@.*[(|!])", re.DOTALL)
# Of those, what could call on something. A cell that was in a CSV already is otherwise left alone.
_CALL = re.compile(r"\s*+(?:=|[-+@](?:[^\0]*?\w\(|[^\0|]*+\|[^\0!]*+!))")
_ANY_CALL = re.compile(f"\0{_CALL.pattern}")


class JsonLinesWriter(ColumnWriter):
    def convert(self, columns: Values) -> bytes:
        rows = zip(*columns.values(), strict=True)
        return json_lines([dict(zip(columns, row, strict=True)) for row in rows])

    def encode(self, batch: RowBatch, added: Values) -> bytes:
        if isinstance(batch, ObjectBatch) and not added:
            return json_lines(list(map(dict, batch.records)))
        return self.convert(batch.columns(self.names) | added)


class DelimitedWriter(ColumnWriter):
    """A TSV with no header is for programs that split at TABs, so it has no quotes."""

    def __init__(
        self, sink: Sink, table: Table, suffix: str, headed: bool, every: list[str]
    ) -> None:
        super().__init__(sink, table.names)
        self._separator, self._quoting = "," if suffix == ".csv" else "\t", headed
        if headed:
            mark = _BOM * (table.for_excel and suffix == ".csv")
            sink(mark.encode() + self.convert({name: [str(name)] for name in every}))

    def convert(self, columns: Values) -> bytes:
        cells = [_cells(values, self._separator, self._quoting) for values in columns.values()]
        lines = map(self._separator.join, zip(*cells, strict=True))
        if len(cells) == 1 and self._quoting:
            return _joined([line or '""' for line in lines])
        return _joined(list(lines))


class Copier(Writer):
    """Records as they were written, with the added values at their ends."""

    def __init__(self, sink: Sink, table: Table, added: Sequence[str]) -> None:
        super().__init__(sink, table.names)
        self._separator, above = table.separator, table.above[:]
        if added and table.named and above:
            above[-1] = self._separator.join([above[-1], *_cells([*added], self._separator, True)])
        sink(_BOM.encode() * (table.for_excel and table.suffix == ".csv") + _joined(above))

    def encode(self, batch: RowBatch, added: Values) -> bytes:
        if isinstance(batch, DelimitedBatch):
            return self._delimited(batch, added)
        lines = batch.written or []
        if lines and isinstance(lines[0], str):
            if not added:
                return _joined(lines)
            lines = [line.encode() for line in lines]
        return _with_keys(batch, lines, added) if added else b"\n".join([*lines, b""])

    def _delimited(self, batch: DelimitedBatch, added: Values) -> bytes:
        separator, width, lines = self._separator, len(self.names), list(batch.written or ())
        ends = ["\n"] * len(lines)
        ragged = batch.ragged if added else ()
        signs = separator != "\t" and _ANY_CALL.search("\0".join(chain([""], *batch.records)))
        for index, cells in enumerate(batch.records if ragged or signs else ()):
            if batch.lines[index] in ragged or (signs and any(map(_CALL.match, cells))):
                cells = _cells(cells, separator, batch.quoting, _CALL)
                lines[index] = separator.join(cells[:width])
                ends[index] = separator.join(["", *cells[width:]]).rstrip(separator) + "\n"
        parts = [lines]
        for values in added.values():
            parts += [separator] * len(lines), _cells(values, separator, batch.quoting)
        return "".join(_interleaved([*parts, ends])).encode(errors="replace")


def _with_keys(batch: RowBatch, lines: list[bytes], added: Values) -> bytes:
    """Lines of JSON with more keys in each object. One that is no object stays as it is."""
    parts = [[line.rstrip()[:-1] for line in lines]]
    for name, values in added.items():
        key = b", " + json_lines([name]).strip() + b": "
        parts += [key] * len(lines), json_lines(values).split(b"\n")[:-1]
    parts.append([b"}\n"] * len(lines))
    for index in () if all(batch.records) else range(len(lines)):
        if index in batch.faults and not batch.records[index]:
            for part in parts:
                part[index] = b""
            parts[0][index] = lines[index] + b"\n"
        elif not batch.records[index]:
            parts[1][index] = parts[1][index].removeprefix(b", ")
    return b"".join(_interleaved(parts))


def _cells(
    values: list[Any], separator: str, quoting: bool, formula: re.Pattern[str] = _FORMULA
) -> list[str]:
    """Values as cells. In CSV, which spreadsheets open, an apostrophe keeps a formula text."""
    texts = as_text(values)
    whole = "\0" + "\0".join(texts)
    if not quoting:
        return [_BREAK.sub(" ", text) for text in texts] if _BREAK.search(whole) else texts
    if separator != "\t" and re.search(r"\0[-+=@\s]", whole):
        texts = [f"'{text}" if formula.match(text) else text for text in texts]
    if not any(sign in whole for sign in (separator, '"', "\n", "\r", "\0 ")):
        return texts
    return [
        '"' + t.replace('"', '""') + '"'
        if separator in t or '"' in t or "\n" in t or "\r" in t or t[:1] == " "
        else t
        for t in texts
    ]


def _joined(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode(errors="replace")


def _interleaved[AnyStr: (bytes, str)](parts: list[list[AnyStr]]) -> list[AnyStr]:
    """The first of each part, then the second of each, and so on."""
    pieces = parts[0] * len(parts)
    for index, part in enumerate(parts):
        pieces[index :: len(parts)] = part
    return pieces
