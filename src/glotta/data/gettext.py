"""gettext's catalogues, PO and MO, as polib reads them, with the lines of each entry."""

import re
import struct
from collections.abc import Iterable
from typing import NamedTuple

import polib

from glotta.data.report import place
from glotta.errors import DataError

_FALSE_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")  # polib would split at them
_KEYWORD = re.compile(r'(msg(?:ctxt|id|id_plural|str|str\[\d\]))\s*(?=")|(?=")')
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
# polib takes the last entry with no msgid out as the header, and drops an entry before a final
# comment. With one more at the end, it gives all of the file's own.
_LAST_ENTRY = 'msgid ""\nmsgstr "the end"\n'


class Message(NamedTuple):
    """An entry, and where its lines are: its comments, its keywords, and the last, `msgstr`."""

    entry: polib.POEntry
    comments: range
    strings: range
    translations: range

    @property
    def is_header(self) -> bool:
        return not self.entry.msgid and self.entry.msgctxt is None


def read_po(lines: list[str], name: str) -> list[Message]:
    """The entries that are not obsolete, the header among them."""
    plain = [_FALSE_LINE_ENDS.sub(" ", line).strip().lstrip("\ufeff") for line in lines]
    starts, translations, ends, comments = list[int](), list[int](), list[int](), [0]
    for index, line in enumerate(plain):
        if not line or line.startswith("#"):
            continue
        found = _KEYWORD.match(line)
        if not found or not _STRING.fullmatch(line, found.end()):
            raise _not_po(name, index + 1)
        if found[1] in ("msgctxt", "msgid") and len(starts) == len(translations):
            comments += ends[-1:]
            starts.append(index)
            ends.append(index)
        elif not starts:
            raise _not_po(name, index + 1)
        elif (found[1] or "").startswith("msgstr") and len(translations) < len(starts):
            translations.append(index)
        ends[-1] = index + 1
        plain[index] = f"{found[1] or ''} {line[found.end() :]}"
    # polib refuses a comment that it does not know, though gettext takes any.
    known = (line if line[:1] != "#" or line[:2] == "#," else "" for line in plain)
    try:
        entries = polib.pofile("\n".join([*_spaced(known), _LAST_ENTRY]), encoding="utf-8")
    except OSError as error:
        number = re.search(r"\(line (\d+)\)", str(error))
        raise _not_po(name, min(int(number[1]) if number else 1, len(lines))) from None
    return [
        Message(entry, range(comment, start), range(start, middle), range(middle, end))
        for entry, comment, start, middle, end in zip(
            entries, comments, starts, translations, ends, strict=False
        )
    ]


def _spaced(lines: Iterable[str]) -> Iterable[str]:
    return (f"#, {line[2:]}" if line[:2] == "#," else line for line in lines)


def _not_po(name: str, line: int) -> DataError:
    return DataError(f"{place(name, line)}: this is not PO's syntax. `msgfmt -c` tells more.")


def header_fields(header: str) -> dict[str, str]:
    fields = (line.partition(":") for line in header.split("\n"))
    return {key.strip(): value.strip() for key, _, value in fields}


def read_mo(content: bytes, name: str) -> polib.MOFile:
    try:
        return polib.mofile(content)
    except OSError, ValueError, LookupError, struct.error:
        raise DataError(f"{name} is not an MO file, or is damaged. Give its PO file.") from None
