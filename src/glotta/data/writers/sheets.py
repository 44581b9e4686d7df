"""Writing workbooks. A string is stored as a string, so it never becomes a formula."""

import datetime
import math
import re
import tempfile
import zipfile
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from glotta.data.tables import Values
from glotta.data.writers.base import ColumnWriter, Sink, as_text, copy_out
from glotta.errors import DataError, MissingExtraError

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_ADVICE = "Write CSV, JSON Lines or Parquet instead."


class SheetWriter(ColumnWriter):
    def __init__(self, sink: Sink, names: Sequence[str], folder: Path | None) -> None:
        super().__init__(sink, names)
        self.folder = tempfile.TemporaryDirectory(dir=folder, prefix=".glotta-", suffix=".partial")
        self.path = Path(self.folder.name, "book")
        self.rows = 0

    def convert(self, columns: Values) -> list[tuple[Any, ...]]:
        if len(columns) > _MAX_COLUMNS:
            raise DataError(f"A sheet holds at most {_MAX_COLUMNS:,} columns. {_ADVICE}")
        return list(zip(*([*map(_cell, values)] for values in columns.values()), strict=True))

    def write(self, encoded: list[tuple[Any, ...]]) -> None:
        if self.rows + len(encoded) > _MAX_ROWS:
            raise DataError(f"A sheet holds at most {_MAX_ROWS:,} rows. {_ADVICE}")
        for row in encoded:
            self.write_row(row)
            self.rows += 1

    @abstractmethod
    def write_row(self, row: tuple[Any, ...]) -> None: ...

    def finish(self) -> None:
        with self.path.open("rb") as file:
            copy_out(file, self.sink)

    def close(self) -> None:
        self.folder.cleanup()


def _cell(value: Any) -> object:
    """A value that a sheet holds exactly, or else its text."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int | Decimal) and len(str(value).strip("-").replace(".", "")) <= 15:
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, datetime.date | datetime.time):
        exact = not getattr(value, "tzinfo", None) and getattr(value, "year", 2000) > 1900
        return value if exact else value.isoformat()
    return value if isinstance(value, datetime.timedelta) else as_text([value])[0]


class XlsxWriter(SheetWriter):
    def __init__(
        self, sink: Sink, names: Sequence[str], folder: Path | None, every: list[str]
    ) -> None:
        try:
            from xlsxwriter import Workbook
        except ImportError as error:
            raise MissingExtraError("Writing a spreadsheet", "excel") from error
        super().__init__(sink, names, folder)
        options = {"constant_memory": True, "tmpdir": self.folder.name, "use_zip64": True}
        self._book = Workbook(self.path, options)
        self._sheet = self._book.add_worksheet()
        self._formats = {
            kind: self._book.add_format({"num_format": code})
            for kind, code in (
                (datetime.datetime, "yyyy-mm-dd hh:mm:ss"),
                (datetime.date, "yyyy-mm-dd"),
                (datetime.time, "hh:mm:ss"),
                (datetime.timedelta, "[h]:mm:ss"),
            )
        }
        self.write([tuple(map(str, every))])

    def write_row(self, row: tuple[Any, ...]) -> None:
        for column, value in enumerate(row):
            if isinstance(value, str):
                if len(value) > _MAX_CHARACTERS:
                    raise DataError(
                        f"Record {self.rows:,} has a text of {len(value):,} characters, and a cell "
                        f"of Excel's holds {_MAX_CHARACTERS:,}. {_ADVICE}"
                    )
                if value.startswith("<r>") and value.endswith("</r>"):  # else taken for markup
                    self._sheet.write_rich_string(self.rows, column, "<", "r", value[2:])
                elif value:
                    self._sheet.write_string(self.rows, column, value)
            elif value is not None:
                style = next((f for k, f in self._formats.items() if isinstance(value, k)), None)
                self._sheet.write(self.rows, column, value, style)

    def finish(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        super().finish()


_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
_ODS = "application/vnd.oasis.opendocument.spreadsheet"
_MANIFEST = f"""<?xml version="1.0" encoding="UTF-8"?>
<manifest:manifest xmlns:manifest="{_OASIS}:manifest:1.0" manifest:version="1.2">
<manifest:file-entry manifest:full-path="/" manifest:media-type="{_ODS}"/>
<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>
</manifest:manifest>"""
_OPENING = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document-content xmlns:office="{_OASIS}:office:1.0" xmlns:table="{_OASIS}:table:1.0"
 xmlns:text="{_OASIS}:text:1.0" office:version="1.2">
<office:body><office:spreadsheet><table:table table:name="Sheet1">"""
_CLOSING = "</table:table></office:spreadsheet></office:body></office:document-content>"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FOLDED_SPACE = re.compile("^ | $|(?<= ) ")


class OdsWriter(SheetWriter):
    """Written here, since the libraries hold the whole document in memory."""

    def __init__(
        self, sink: Sink, names: Sequence[str], folder: Path | None, every: list[str]
    ) -> None:
        super().__init__(sink, names, folder)
        self._archive = zipfile.ZipFile(self.path, "w", zipfile.ZIP_DEFLATED)
        self._archive.writestr("mimetype", _ODS, zipfile.ZIP_STORED)
        self._archive.writestr("META-INF/manifest.xml", _MANIFEST)
        self._content = self._archive.open("content.xml", "w")
        columns = f'<table:table-column table:number-columns-repeated="{len(every)}"/>'
        self._content.write((_OPENING + columns).encode())
        self.write([tuple(map(str, every))])

    def write_row(self, row: tuple[Any, ...]) -> None:
        cells = "".join(map(_ods_cell, row))
        self._content.write(f"<table:table-row>{cells}</table:table-row>".encode(errors="replace"))

    def finish(self) -> None:
        self._content.write(_CLOSING.encode())
        self._content.close()
        self._archive.close()
        super().finish()

    def close(self) -> None:
        with suppress(OSError):
            self._content.close()
            self._archive.close()
        super().close()


def _ods_cell(value: Any) -> str:
    if value is None or value == "":
        return "<table:table-cell/>"
    text = as_text([value])[0]
    if isinstance(value, bool):
        kind = f'"boolean" office:boolean-value="{text}"'
    elif isinstance(value, int | float | Decimal):
        kind = f'"float" office:value="{text}"'
    elif isinstance(value, datetime.date):
        kind = f'"date" office:date-value="{value.isoformat()}"'
    else:
        kind = '"string"'
    lines = (
        _FOLDED_SPACE.sub("<text:s/>", x) for x in escape(_NOT_XML.sub("\ufffd", text)).split("\n")
    )
    paragraphs = "".join(f"<text:p>{line}</text:p>" for line in lines)
    return f"<table:table-cell office:value-type={kind}>{paragraphs}</table:table-cell>"
