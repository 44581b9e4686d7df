"""TSV and CSV: the separator, the header and the rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from typing import Any

from glotta.data.columns import HEADER_WORDS, Row, Schema
from glotta.data.lines import MAX_LINE_CHARACTERS
from glotta.data.report import Layout, Log, Report, quoted
from glotta.errors import DataError

# An instance of our own, since the limit on a cell's size belongs to the module.
csv: Any = module_from_spec(find_spec("_csv"))  # type: ignore[arg-type]
csv.__spec__.loader.exec_module(csv)
csv.field_size_limit(MAX_LINE_CHARACTERS)

FORMATS = {"\t": "TSV", ";": "CSV with semicolons", ",": "CSV", "|": "CSV with bars"}
TITLE = "line above the header"
_MAX_TITLE_ROWS = 10
_NAME = re.compile(r"[\w()-]+( [\w()-]+)?")
_DOUBLED_QUOTES = re.compile(r'"[^"]*(?:""[^"]*""[^"]*)+"')
_BROKEN_CELL = re.compile(r'"[^"]*|[^"]*"')
_QUOTES_ARE_TEXT = (
    "Quotes in a TSV are kept as text. If a spreadsheet added them, end the file's name in .csv."
)


@dataclass(frozen=True)
class Table:
    """One way to split a file, and what that makes of its first lines."""

    separator: str
    quoting: bool
    header: Row | None
    body: list[Row]
    width: int
    like_prose: bool  # a space follows the separators, as it does punctuation

    @property
    def fitting(self) -> list[Row]:
        """The rows that have the table's width, padded with empty cells if need be."""
        return [
            (line, [*cells, *[""] * self.width][: self.width])
            for line, cells in self.body
            if len(cells) >= min(2, self.width) and not _filled(cells[self.width :])
        ]

    @property
    def regularity(self) -> float:
        """The share of the rows that have the table's width."""
        widths = [len(cells) for _, cells in self.body]
        return widths.count(self.width) / len(widths) if widths else 1.0


def find_table(head: list[str], suffix: str, schema: Schema) -> Table | None:
    """The table that a file's first lines start, if they do."""
    declared = re.fullmatch(r'"?sep=(.)"?[\s,;]*', head[0], re.IGNORECASE)
    if declared:
        return _try(["", *head[1:]], declared[1], True, schema)
    tabs = _try(head, "\t", suffix == ".csv", schema)
    if not tabs.header and (unquoted := _try(head, "\t", True, schema)).header:
        tabs = unquoted  # only a program that quotes every cell quotes a header
    semicolons, commas, bars = (_try(head, separator, True, schema) for separator in ";,|")
    tables = [table for table in (tabs, semicolons, commas, bars) if table.width > 1]
    regular = [table for table in tables if table.regularity >= 0.9 and not table.like_prose]
    named = suffix in (".csv", ".tsv")
    if schema.plain and not named:
        tables = regular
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


def table_rows(lines: Iterable[str], table: Table, schema: Schema, log: Log) -> Iterator[Row]:
    """The wanted cells of each row."""
    header_line, header = table.header or (0, None)
    fitting = table.fitting
    if not fitting and not header:
        raise DataError(f"{log.name} has separators but no text. Check that it is the right file.")
    where = log.at(header_line or fitting[0][0])
    chosen = schema.choose(header, [cells for _, cells in fitting], where)
    names = [quoted(header[i].strip()) if header else f"column {i + 1}" for i in chosen]
    origins = dict(zip(schema.fields, names, strict=False))
    log.describe(Layout(FORMATS.get(table.separator, "CSV"), origins, headless=not header))
    if not header:
        _warn_of_header(fitting, chosen, schema, log)
        if all(cell.startswith('"') and cell.endswith('"') for _, row in fitting for cell in row):
            log.warn(fitting[0][0], f"every cell is in quotes. {_QUOTES_ARE_TEXT}")
    width, needed, first, last = table.width, max(chosen) + 1, chosen[0], chosen[-1]
    watch_quotes = not table.quoting
    for line, cells in _split(lines, table.separator, table.quoting, log):
        if line <= header_line:
            if line < header_line and _filled(cells):
                log.skip(line, TITLE)
        elif cells == header:
            log.skip(line, "repeated header")
        elif len(cells) != width and not _filled(cells):
            yield line, ()
        elif len(cells) < needed or (len(cells) > width and _filled(cells[width:])):
            log.reject(line, "too few columns" if len(cells) < needed else "too many columns")
            if watch_quotes and any(map(_BROKEN_CELL.fullmatch, cells)):
                watch_quotes = False
                log.warn(
                    line,
                    f"a cell in quotes seems to hold a line break or a TAB. {_QUOTES_ARE_TEXT}",
                )
        else:
            wanted = (cells[first],) if first == last else (cells[first], cells[last])
            doubled = watch_quotes and ('""' in wanted[0] or '""' in wanted[-1])
            if doubled and any(map(_DOUBLED_QUOTES.fullmatch, wanted)):
                watch_quotes = False
                log.warn(line, f"a cell has doubled quotes. {_QUOTES_ARE_TEXT}")
            yield line, wanted


def _split(lines: Iterable[str], separator: str, quoting: bool, log: Log) -> Iterator[Row]:
    if not quoting:
        for number, line in enumerate(lines, 1):
            yield number, line.split(separator)
        return
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            for cells in reader:
                yield number, cells
                number = reader.line_num + 1
            return
        except csv.Error:
            if reader.line_num > number:
                raise DataError(
                    f"{log.at(number)}: a quote opens a cell and is not closed properly. In CSV, "
                    'put the whole cell in quotes and double those inside: "say ""hi""".'
                ) from None
            log.reject(number, "misplaced quote")


def _try(head: list[str], separator: str, quoting: bool, schema: Schema) -> Table:
    rows: list[Row] = []
    try:
        for row in _split(head, separator, quoting, Log(Report(), "")):
            if _filled(row[1]):
                rows.append(row)
    except DataError:
        pass  # the head may end inside a cell; the full pass judges that
    header = _find_header(rows, schema)
    body = rows[rows.index(header) + 1 :] if header else rows
    widths = Counter(len(cells) for _, cells in body if len(cells) > 1)
    width = min(widths, key=lambda width: (-widths[width], width), default=1)
    if header:
        width = len(header[1])
    elif len(schema.fields) == 1 and widths.total() * 2 <= len(body):
        width = 1
    text = "\n".join(head)
    spaced = (
        separator != "\t" and text.count(f"{separator} ") > text.count(separator) - len(body) / 2
    )
    return Table(separator, quoting, header, body, width, spaced)


def _find_header(rows: list[Row], schema: Schema) -> Row | None:
    """The first row, or the one below a title, if it names the columns."""
    table = [cells for _, cells in rows]
    for index, (line, cells) in enumerate(rows[: _MAX_TITLE_ROWS + 1]):
        above, below = table[:index], table[index + 1 :]
        if any("\t" in cell for cell in cells) or not schema.is_header(cells, below):
            continue
        if not above:
            return line, cells
        set_apart = index < 4 and rows[index - 1][0] < line - 1
        titles = all(
            _filled(row) < 2 or len(row) != len(cells) or row[0].startswith("#") for row in above
        )
        fits = 2 * sum(len(row) == len(cells) for row in below) >= len(below)
        if len(cells) > 1 and fits and (titles or set_apart):
            return line, cells
    return None


def _warn_of_header(rows: list[Row], chosen: list[int], schema: Schema, log: Log) -> None:
    """Point out a first row that is unlike the others in the way that a header would be."""
    line, first = rows[0]
    names = [first[index].strip() for index in chosen]
    others = [cells for _, cells in rows[1:]]
    if len(others) < 3 or not all(map(_NAME.fullmatch, names)):
        return
    if schema.labelled:
        labels = [row[chosen[0]].strip() for row in others]
        odd = names[0] not in labels and len(set(labels)) < len(labels)
    else:
        wordy = [len(row[chosen[-1]].split()) > 2 for row in others[:20]]
        odd = " " not in names[-1] and sum(wordy) >= 0.8 * len(wordy)
        odd = odd or any(name.split()[0].casefold() in HEADER_WORDS for name in names)
    if odd:
        option = f"--columns {quoted(','.join(names))}"
        log.warn(line, f"this was read as data. If it is a header, add {option}.")


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())
