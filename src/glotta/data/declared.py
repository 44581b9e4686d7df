"""The text of a file whose format declares its own encoding: XML, HTML and PO."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from glotta.data.lines import FilePath, decode, file_name, read_blocks
from glotta.errors import DataError

XML = re.compile(rb"""\A<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
HTML = re.compile(rb"""<meta\s[^<>]*?charset\s*=\s*["']?([\w.:-]+)|""" + XML.pattern, re.IGNORECASE)
PO = re.compile(rb'"Content-Type:[^\n]*?charset=(?!CHARSET)([\w.:-]+)')
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")  # with its end

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def read_declared(
    path: FilePath | None, declaration: re.Pattern[bytes] | None, encoding: str
) -> tuple[Iterator[str], str]:
    """A file's text in pieces, with any BOM and its own line ends, and what it declares."""
    return decode_declared(read_blocks(path), file_name(path), declaration, encoding)


def decode_declared(
    blocks: Iterable[bytes], name: str, declaration: re.Pattern[bytes] | None, encoding: str
) -> tuple[Iterator[str], str]:
    """As `read_declared`. An `encoding` other than UTF-8, the default, overrules the file."""
    blocks = iter(blocks)
    start = next(blocks, b"")
    declared = _declared(start, name, declaration) if declaration else "utf-8"
    used = declared if encoding == "utf-8" else encoding
    return decode(chain([start], blocks) if start else [], name, used), declared


def _declared(start: bytes, name: str, declaration: re.Pattern[bytes]) -> str:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    found = declaration.search(start)
    encoding = found[found.lastindex or 0].decode() if found else "utf-8"
    try:
        # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        return encoding if "<".encode(encoding) == b"<" else "utf-8"
    except LookupError, UnicodeError:
        line = start.count(b"\n", 0, found.start() if found else 0) + 1
        raise DataError(
            f"{name}, line {line:,}: the encoding {encoding[:30]} is unknown. "
            "Save the file as UTF-8, and declare that."
        ) from None
