"""The sheets of Excel and LibreOffice, through python-calamine."""

from itertools import islice
from typing import Any

from glotta.data.delimited import TITLE
from glotta.data.headers import Row, doubt_header, filled, find_header
from glotta.data.lines import FilePath, open_file, sheet_of
from glotta.data.records import batched
from glotta.data.report import Log, Report, quoted
from glotta.data.schema import Schema
from glotta.data.tables import (
    REPEATED,
    SAMPLE_ROWS,
    RowBatch,
    Table,
    distinct,
    headless_names,
    locate,
    ready,
    text_of,
)
from glotta.errors import DataError, MissingExtraError

try:
    import python_calamine as calamine
except ImportError as error:
    raise MissingExtraError("Reading a spreadsheet", "excel") from error

_BATCH_ROWS = 5000


def sheet_table(path: FilePath, schema: Schema, log: Log) -> Table:
    """The sheet that the path names, the only one, or the only one whose header has the fields."""
    file, wanted = sheet_of(path)
    sheets = _sheets(file, wanted)
    if not sheets:
        raise DataError(f"{log.name} is empty. Check that it is the right file.")
    found = [sheet for sheet in sheets if wanted in (None, sheet.name)]
    if len(found) > 1:
        found = [sheet for sheet in found if _has_header(sheet, schema)]
    titles = ", ".join(quoted(sheet.name) for sheet in sheets)
    if len(found) != 1:
        raise DataError(
            f"{file} has data in the sheets {titles}. "
            f'Name one after the file, as in "{file}#{(found or sheets)[0].name}".'
        )
    if len(sheets) > 1 and not wanted:
        log.report.warnings.append(
            f"of the sheets {titles}, only {quoted(found[0].name)} was read."
        )
    return _table(found[0], schema, log)


def _has_header(sheet: Any, schema: Schema) -> bool:
    try:
        return _table(sheet, schema, Log(Report(), "")).named
    except DataError:
        return False


def _table(sheet: Any, schema: Schema, log: Log) -> Table:
    rows = list(enumerate(([*map(_value, row)] for row in sheet.to_python()), sheet.start[0] + 1))
    texts = ((line, list(map(text_of, cells))) for line, cells in rows)
    sample: list[Row] = list(islice((row for row in texts if filled(row[1])), SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{log.name} is empty. Check that it is the right file.")
    top, header = find_header(sample, schema) or (sample[0][0] - 1, None)
    body = [row for row in sample if row[0] > top]
    for line, _ in sample[: len(sample) - len(body) - bool(header)]:
        log.skip(line, TITLE)
    where = log.at(top if header else top + 1)
    cells = [cells for _, cells in body]
    layout, fields = locate(schema, header, cells, f"sheet {quoted(sheet.name)}", where)
    if not header:
        chosen = [int(address[0]) for group in fields.values() for address in group]
        doubt_header(body, chosen, schema, log, ask=True)
    names = distinct(header) if header else headless_names(fields, len(cells[0]))
    chunks = batched((row for row in rows if row[0] > top), _BATCH_ROWS)
    pieces = (ready(_batch(chunk, header)) for chunk in chunks)
    beyond_ascii = not all(str(cell).isascii() for _, row in rows for cell in row)
    return Table(layout, names, fields, pieces, for_excel=beyond_ascii)


def _batch(rows: list[tuple[int, list[Any]]], header: Any) -> RowBatch:
    names = header and [name or None for name in header]
    faults = {index: REPEATED for index, (_, cells) in enumerate(rows) if cells == names}
    return RowBatch([line for line, _ in rows], [cells for _, cells in rows], faults)


def _sheets(file: str, wanted: str | None) -> list[Any]:
    """Those that hold something, less the hidden ones that are not `wanted`."""
    with open_file(file) as stream:
        try:
            book = calamine.load_workbook(stream)
            sheets = [
                book.get_sheet_by_name(each.name, load_merged_cells=False)
                for each in book.sheets_metadata
                if each.typ == calamine.SheetTypeEnum.WorkSheet
                and (each.visible == calamine.SheetVisibleEnum.Visible or each.name == wanted)
            ]
        except calamine.PasswordError:
            raise DataError(f"{file} has a password. Save a copy without one.") from None
        except BaseException as error:  # a panic in Rust is no Exception
            if isinstance(error, KeyboardInterrupt | SystemExit):
                raise
            raise DataError(
                f"{file} is cut short, damaged or not a spreadsheet ({error}). Save it again."
            ) from None
    return [sheet for sheet in sheets if sheet.start is not None]


def _value(cell: object) -> object:
    """A sheet keeps every number as a float, and has no empty string."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
