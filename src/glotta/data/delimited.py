"""TSV and CSV: the separator, the quotes and the rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec, module_from_spec
from itertools import chain
from typing import Any, NamedTuple

from glotta.data.headers import Row, doubt_header, filled, find_header
from glotta.data.lines import MAX_LINE_CHARACTERS
from glotta.data.report import Log, place
from glotta.data.schema import Schema
from glotta.data.tables import (
    BLANK,
    REPEATED,
    Piece,
    RowBatch,
    Table,
    distinct,
    headless_names,
    locate,
)
from glotta.errors import DataError

# An instance of our own, since the limit on a cell's size belongs to the module.
csv: Any = module_from_spec(find_spec("_csv"))  # type: ignore[arg-type]
csv.__spec__.loader.exec_module(csv)
csv.field_size_limit(MAX_LINE_CHARACTERS)

TITLE = "line above the header"
_FORMATS = {"\t": "TSV", ";": "CSV with semicolons", ",": "CSV", "|": "CSV with bars"}
_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")(?:[^"]++|"")*+(?:"(?![^\t\n])|\Z)')
_HOW_TO_QUOTE = 'In CSV, put the whole cell in quotes and double those inside: "say ""hi""".'

Split = tuple[int, list[str] | None, str]  # a record's line, its cells if it has any, and its text


class _Syntax(NamedTuple):
    delimiter: str
    skipinitialspace: bool

    def reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, strict=True, **self._asdict())


@dataclass(frozen=True)
class CsvDialect:
    """One way to split a file, and what that makes of its first lines."""

    separator: str
    quoting: bool
    header: Row | None
    body: list[Row]
    width: int
    like_prose: bool  # a space follows the separators, as it does punctuation
    top: int  # the lines before the first row of data
    padded: bool  # spaces after a separator are layout, and may come before a quote

    @property
    def fitting(self) -> list[Row]:
        """The rows that have the table's width, padded with empty cells if need be."""
        return [
            (line, [*cells, *[""] * self.width][: self.width])
            for line, cells in self.body
            if len(cells) >= min(2, self.width) and not filled(cells[self.width :])
        ]

    @property
    def regularity(self) -> float:
        """The share of the rows that have the table's width."""
        widths = [len(cells) for _, cells in self.body]
        return widths.count(self.width) / len(widths) if widths else 1.0


@dataclass
class DelimitedBatch(RowBatch):
    quoting: bool = False
    ragged: set[int] = field(default_factory=set)  # the lines that were not as wide as the table


def find_dialect(head: list[str], suffix: str, schema: Schema, utf16: bool) -> CsvDialect | None:
    """The table that a file's first lines start, if they do."""
    declared = re.fullmatch(r'"?sep=(.)"?[\s,;]*', head[0], re.IGNORECASE)
    if declared:
        found = _try(["", *head[1:]], declared[1], True, schema)
        return replace(found, top=found.top or 1)
    quotes = _quoted_by_a_spreadsheet("\n".join(head))
    tabs = _try(head, "\t", suffix == ".csv" or (utf16 if quotes is None else quotes), schema)
    if not tabs.header and (unquoted := _try(head, "\t", True, schema)).header:
        tabs = unquoted  # only a program that quotes every cell quotes a header
    semicolons, commas, bars = (_try(head, separator, True, schema) for separator in ";,|")
    tables = [table for table in (tabs, semicolons, commas, bars) if table.width > 1]
    regular = [table for table in tables if table.regularity >= 0.9 and not table.like_prose]
    named = suffix in (".csv", ".tsv")
    if schema.plain and not named:
        tables = regular = [table for table in regular if table.body]
    if headed := [table for table in tables if table.header]:
        return max(headed, key=lambda table: table.regularity)
    if tabs in tables and (suffix == ".tsv" or tabs.regularity > 0.5):
        return tabs
    single = tabs if suffix == ".tsv" else commas
    if len(schema.fields) == 1 and not regular and single.width == 1 and (named or schema.columns):
        return single
    likely = [table for table in tables if table.regularity >= 0.5] if suffix == ".csv" else regular
    fallback = tabs if tabs in tables else None
    return max(likely, key=lambda table: (not table.like_prose, table.regularity), default=fallback)


def _quoted_by_a_spreadsheet(text: str) -> bool | None:
    """Whether the quotes in lines of TSV enclose cells, or are text. None if nothing shows it."""
    if '"' not in text:
        return None
    bare, count = _QUOTED_CELL.subn("\0", text)
    if '"' in bare:
        return False  # a spreadsheet encloses every cell that holds a quote
    cells = _QUOTED_CELL.findall(text)
    widths, bare_widths = (
        {line.count("\t") for line in t.split("\n") if line} for t in (text, bare)
    )
    signs = (
        any('"' in cell[1:-1] for cell in cells),  # doubled quotes
        len(bare_widths) < len(widths) and 0 not in bare_widths,  # breaks in cells
        count > 2 and "," not in bare and all("," in cell for cell in cells),  # Excel's commas
        count > 1 and "\t" in bare and not bare.strip("\0\t\n"),  # every cell
    )
    return any(signs) or None


def _try(head: list[str], separator: str, quoting: bool, schema: Schema) -> CsvDialect:
    split: list[Split] = []
    if quoting:
        with suppress(DataError):  # the head may end inside a cell; the full pass judges that
            split.extend(_split_quoted(head[:], iter(()), 1, _Syntax(separator, True), ""))
    else:
        split = [(number, line.split(separator), line) for number, line in enumerate(head, 1)]
    rows: list[Row] = [(line, cells) for line, cells, _ in split if cells and filled(cells)]
    header = find_header(rows, schema)
    body = rows[rows.index(header) + 1 :] if header else rows
    widths = Counter(len(cells) for _, cells in body if len(cells) > 1)
    width, top = min(widths, key=lambda width: (-widths[width], width), default=1), 0
    if header:
        width, top = len(header[1]), header[0] + "".join(header[1]).count("\n")
    elif len(schema.fields) == 1 and widths.total() * 2 <= len(body):
        width = 1
    text = "\n".join(head)
    spaced = (
        separator != "\t" and text.count(f"{separator} ") > text.count(separator) - len(body) / 2
    )
    padded = spaced or f'{separator} "' in re.sub('"[^"]*"', '"', text)
    return CsvDialect(separator, quoting, header, body, width, spaced, top, padded)


def delimited_table(
    dialect: CsvDialect, head: list[str], rest: Iterator[list[str]], schema: Schema, log: Log
) -> Table:
    header_line, header = dialect.header or (0, None)
    fitting, separator = dialect.fitting, dialect.separator
    if not fitting and not header:
        raise DataError(f"{log.name} has separators but no text. Check that it is the right file.")
    where, kind = log.at(header_line or fitting[0][0]), _FORMATS.get(separator, "CSV")
    layout, fields = locate(schema, header, [cells for _, cells in fitting], kind, where)
    chosen = [int(address[0]) for group in fields.values() for address in group]
    if not header:
        doubt_header(fitting, chosen, schema, log, ask=separator != "\t")
    for line, title in enumerate(head[: max(header_line - 1, 0)], 1):
        if title.strip(f'{separator} "'):
            log.skip(line, TITLE)
    shape = partial(_shaped, header=header, width=dialect.width, needed=max(chosen) + 1)
    chunks = chain([head[dialect.top :]], rest)
    return Table(
        layout,
        distinct(header) if header else headless_names(fields, dialect.width),
        fields,
        _pieces(chunks, dialect, shape, log.name),
        suffix=".tsv" if separator == "\t" else ".csv",
        separator=separator,
        above=head[: dialect.top],
    )


def _pieces(
    chunks: Iterator[list[str]], dialect: CsvDialect, shape: Any, name: str
) -> Iterator[Piece]:
    """A TSV's first cell in quotes may come late, so its quotes are watched until one is text."""
    separator, quoting, first = dialect.separator, dialect.quoting, dialect.top + 1
    syntax, watching = _Syntax(separator, dialect.padded), not quoting
    left: list[str] = []  # the lines after a record that ran into the next chunk
    while lines := left or next(filter(None, chunks), []):
        text, left = "\n".join(lines) if watching else "", []
        if watching and text.count('"') % 2:  # the sign may be a cell that ends further down
            lines = lines + next(chunks, [])
            text = "\n".join(lines)
        if watching and (quotes := _quoted_by_a_spreadsheet(text)) is not None:
            quoting = watching = quotes
        if quoting and any(line.count('"') % 2 for line in lines):  # a cell may span lines
            split = list(_split_quoted(lines, chunks, first, syntax, name))
            for line, _, written in split:
                if "\n" in written and _swallows_rows(written, separator, dialect.width):
                    raise DataError(
                        f"{place(name, line)}: a quote opens a cell, which swallows the rows down "
                        f"to line {line + written.count(chr(10)):,}. {_HOW_TO_QUOTE}"
                    )
            used = split[-1][0] + split[-1][2].count("\n") + 1 - first
            yield partial(shape, *map(list, zip(*split, strict=True)), quoting)
            first, left = first + used, lines[used:]
        else:
            yield partial(_split_lines, lines, first, syntax, quoting, shape, name)
            first += len(lines)


def _split_lines(
    lines: list[str], first: int, syntax: _Syntax, quoting: bool, shape: Any, name: str
) -> Any:
    """The quick way, for lines that are each a record."""
    rows = [] if quoting else [line.split(syntax.delimiter) for line in lines]
    if quoting and not any("\r" in line for line in lines):
        with suppress(csv.Error):
            rows = list(syntax.reader(lines))
    if len(rows) == len(lines):
        return shape(range(first, first + len(lines)), rows, lines, quoting)
    split = _split_quoted(lines, iter(()), first, syntax, name)
    return shape(*map(list, zip(*split, strict=True)), quoting)


def _split_quoted(
    lines: list[str], more: Iterator[list[str]], first: int, syntax: _Syntax, name: str
) -> Iterator[Split]:
    """The records that start in `lines`, which grows by `more` while the last one is open."""

    def ended() -> Iterator[str]:
        for chunk in chain([lines[:]], more):
            lines.extend(chunk if reader.line_num else ())
            yield from (line.replace("\r", " ") + "\n" for line in chunk)

    reader = syntax.reader(ended())
    start, count = 0, len(lines)
    while start < count:
        try:
            cells = next(reader)
        except csv.Error:
            if reader.line_num > start + 1:
                raise DataError(
                    f"{place(name, first + start)}: a quote opens a cell and is not closed "
                    f"properly. {_HOW_TO_QUOTE}"
                ) from None
            cells = None
        stop = reader.line_num
        yield first + start, cells, "\n".join(lines[start:stop])
        start = stop


def _swallows_rows(written: str, separator: str, width: int) -> bool:
    """Whether each line of a record is a row in itself, so that two stray quotes met by chance."""
    first, *others = filter(None, written.split("\n"))
    if width < 2 or '""' in written or not others:
        return False
    tight = re.compile(f"{re.escape(separator)}(?! )" if separator != "\t" else "\t")
    whole = all(len(tight.findall(line)) == width - 1 for line in (first, *others))
    return whole and (len(others) > 1 or bool(re.search(r'\d"', others[-1])))


def _shaped(
    lines: Sequence[int],
    rows: list[Any],
    written: list[str],
    quoting: bool,
    *,
    header: Sequence[str] | None,
    width: int,
    needed: int,
) -> RowBatch:
    """Pad the rows to the table's width, and find those that are of no use."""
    batch = DelimitedBatch(lines, rows, {}, written, quoting)
    if None not in rows and set(map(len, rows)) == {width} and header not in rows:
        return batch
    for index, cells in enumerate(rows):
        if cells is None:
            batch.faults[index], cells = "misplaced quote", [written[index]]
        elif cells == header:
            batch.faults[index] = REPEATED
        elif len(cells) == width:
            continue
        elif width > 1 and not filled(cells):
            batch.faults[index] = BLANK
        elif filled(cells[width:]):
            batch.faults[index] = "too many columns"
        elif len(cells) < needed and width > 1:
            batch.faults[index] = "too few columns"
        batch.ragged.add(lines[index])
        rows[index] = cells + [""] * (width - len(cells))
    return batch
