"""Bytes to lines: opening, decompressing, decoding and splitting."""

import codecs
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from glotta.errors import DataError, OptionError

FilePath = str | os.PathLike[str]

MAX_LINE_CHARACTERS = 32_000_000
SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
XLIFF_SUFFIXES = (".xliff", ".xlf", ".sdlxliff", ".mqxliff", ".mxliff")
MEMORIES = (".tmx", ".po", ".pot", ".mo", ".gmo", *XLIFF_SUFFIXES)
_BLOCK_BYTES = 1 << 20

_NOT_TEXT = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": (
        "a spreadsheet, document or zip archive. Give a spreadsheet by a name that ends in "
        ".xlsx, .xls or .ods, and unpack an archive"
    ),
    rb".{4}\x00{4}\{": "a model file. Give a model with -m or --from, and text as the data",
    rb".{257}ustar[\x00 ]": "a tar archive. Unpack it and give the files inside",
    rb"%PDF-\d|\{\\rtf1": "a formatted document. Save it as plain text",
    rb"PAR1\x15": "Parquet. Give it as a table: a file of its own, not compressed and not a pipe",
    rb"ARROW1\x00|SQLite format 3\x00": "a binary table. Export it as Parquet, CSV or JSON Lines",
}


def read_lines(path: FilePath | None, *, encoding: str = "utf-8") -> Iterator[str]:
    """Each line of a file, or of standard input, untouched but for its line end and BOM."""
    return chain.from_iterable(read_line_batches(path, encoding=encoding, size=_BLOCK_BYTES))


def read_line_batches(
    path: FilePath | None, *, encoding: str = "utf-8", size: int
) -> Iterator[list[str]]:
    """The lines of `read_lines` in lists of at most `size`.

    A list holds about a megabyte at most, beyond its first line. On a pipe or a terminal it holds
    the lines that have arrived, so a program that waits for each answer is not kept waiting.
    """
    if size < 1:
        raise OptionError(f"The batch size must be at least 1, not {size}.")
    name = file_name(path)
    for lines in _split(decode(read_blocks(path), name, encoding), name):
        for start in range(0, len(lines), size):
            yield lines[start : start + size]


def read_whole_lines(path: FilePath) -> Iterator[tuple[range, bytes]]:
    """Blocks of LF-ended lines and their numbers, for another process to decode by `lines_in`."""
    first, pending = 1, bytearray()
    for block in read_blocks(path):
        end = block.rfind(b"\n") + 1
        if end:
            count = block.count(b"\n")
            yield range(first, first + count), b"".join([pending, memoryview(block)[:end]])
            first, pending = first + count, bytearray()
        pending += block[end:]
        if len(pending) > 4 * MAX_LINE_CHARACTERS:
            raise _too_long(file_name(path), first)
    if pending:
        yield range(first, first + 1), bytes(pending) + b"\n"


def lines_in(block: bytes, first: int, name: str) -> list[str]:
    """The lines of a block of UTF-8, as `read_lines` gives them."""
    text = "".join(decode([block], name, "utf-8", first))
    lines = text.split("\n")[:-1]
    if len(lines[0]) > MAX_LINE_CHARACTERS:
        raise _too_long(name, first)
    return list(map(_trim, lines)) if "\r" in text or "\ufeff" in text else lines


def _too_long(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line:,} is longer than the limit of {MAX_LINE_CHARACTERS:,} characters. "
        "Put each text on a line of its own."
    )


def file_name(path: FilePath | None) -> str:
    """What messages call this file."""
    return "standard input" if path is None or os.fspath(path) == "-" else os.fspath(path)


def suffix_of(name: str) -> str:
    """The suffix that tells a file's format, beneath any for its compression."""
    return PurePath(re.sub(r"\.(gz|bz2|xz|zst)$", "", sheet_of(name)[0].lower())).suffix


def sheet_of(path: FilePath) -> tuple[str, str | None]:
    """The file and the sheet in `book.xlsx#Sheet2`."""
    found = re.fullmatch(rf"(?i)(.*(?:{'|'.join(map(re.escape, SHEETS))}))#(.+)", os.fspath(path))
    return (found[1], found[2]) if found else (os.fspath(path), None)


def is_pipe(path: FilePath | None) -> bool:
    """Whether reading uses the data up."""
    name = sheet_of(path or "-")[0]
    # /dev/stdin may be a regular file whose position every reader shares.
    shared = name == "-" or name.startswith(("/dev/stdin", "/dev/fd/"))
    return shared or not os.path.isfile(name)  # noqa: PTH113


def open_file(path: FilePath) -> BinaryIO:
    name = file_name(path)
    try:
        if Path(path).is_dir():
            raise OSError(0, "it is a folder. Give the files inside it")
        return Path(path).open("rb", buffering=_BLOCK_BYTES)
    except FileNotFoundError:
        raise DataError(f"{name}: no such file. Check the name and the folder.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise DataError(f"{name[:200]} cannot be opened: {reason}.") from None


def require_encoding(encoding: str) -> str:
    """The standard name of an encoding of text."""
    try:
        " ".encode(encoding)
    except LookupError, UnicodeError:
        raise OptionError(
            f"--encoding {encoding} is unknown. Use a name such as utf-8, cp1252 or utf-16."
        ) from None
    return codecs.lookup(encoding).name


def read_blocks(path: FilePath | None) -> Generator[bytes]:
    """The decompressed bytes, as they become available."""
    from xopen import xopen

    name = file_name(path)
    with ExitStack() as stack:
        raw: Any = getattr(sys.stdin, "buffer", None)
        if path is not None and os.fspath(path) != "-":
            raw = stack.enter_context(open_file(path))
        elif raw is None:
            raise DataError(f"{name} cannot be opened: it is closed. Name a file.")
        try:
            stream: Any = raw if raw.isatty() else xopen(raw, "rb", threads=0)
            read = stream.read if stream is not raw and raw.seekable() else stream.read1
            while block := read(_BLOCK_BYTES):
                yield block
        except Exception as error:  # each decompressor has exception types of its own
            raise DataError(
                f"{name} is cut short, damaged or not compressed as its name says ({error}). "
                "Copy or download it again."
            ) from None


def decode(blocks: Iterable[bytes], name: str, encoding: str, first: int = 1) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(require_encoding(encoding))()
    wide = len("  ".encode(encoding)) - len(" ".encode(encoding)) > 1
    line_feeds, returns = first - 1, 0
    for index, block in enumerate(chain(blocks, [b""])):
        if index == 0 and first == 1 and not wide:
            _require_text(block, name, encoding)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            if index == 0 and not wide and 0 in block[:1024]:
                raise DataError(f"{name} holds binary data. Give a text file.") from None
            before = error.object[: error.start]
            ends = line_feeds + before.count(b"\n") or returns + before.count(b"\r")
            raise DataError(
                f"{name}, line {ends + 1:,}: byte 0x{error.object[error.start]:02x} is not valid "
                f"{encoding}. Save the file as UTF-8, or name its encoding with --encoding "
                "(cp1252 is usual for Western European text from Windows)."
            ) from None
        except UnicodeError as error:
            raise DataError(f"{name} is not {encoding} ({error}). Check --encoding.") from None
        line_feeds += text.count("\n") if wide else block.count(b"\n")
        returns += 0 if line_feeds else text.count("\r")
        yield text


def _require_text(start: bytes, name: str, encoding: str) -> None:
    """Say what a file is, where a complaint about one of its bytes would mislead."""
    for signature, kind in _NOT_TEXT.items():
        if re.match(signature, start, re.DOTALL):
            raise DataError(f"{name} is not text but {kind}.")
    start = start[:1024]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise DataError(
            f"{name}, line 1: this is UTF-16, not {encoding}. "
            "Save the file as UTF-8, or add --encoding utf-16."
        )
    if start.count(0) > max(3, len(start) // 4):
        raise DataError(
            f"{name}, line 1: this is binary data, not {encoding} text. "
            "Give a text file; if it is UTF-16, add --encoding utf-16-le."
        )
    if start.startswith(codecs.BOM_UTF8) and "utf-8" not in codecs.lookup(encoding).name:
        raise DataError(f"{name} is marked as UTF-8, not {encoding}. Leave --encoding out.")


def _split(texts: Iterable[str], name: str) -> Iterator[list[str]]:
    """The lines that each piece of text completes.

    CR ends lines only if no LF comes before the end of the input or the limit on a line's length.
    """
    pending: list[str] = []  # the pieces of the line that has not ended yet
    length = count = 0
    texts = iter(texts)
    for text in texts:
        head, ended, rest = text.partition("\n")
        pending.append(head)
        length += len(head)
        if length > MAX_LINE_CHARACTERS:
            if not count and any("\r" in piece for piece in pending):
                yield from _split(_returns_as_ends(chain(pending, [ended + rest], texts)), name)
                return
            raise _too_long(name, count + 1)
        if ended:
            lines = text.split("\n")
            lines[0] = "".join(pending)
            pending = [lines.pop()]
            length = len(pending[0])
            count += len(lines)
            if "\r" in rest or "\ufeff" in rest:
                yield list(map(_trim, lines))
            else:
                lines[0] = _trim(lines[0])
                yield lines
    if not count and any("\r" in piece for piece in pending):
        yield from _split(_returns_as_ends(pending), name)
    elif last := "".join(pending).lstrip("\ufeff"):
        yield [_trim(last)]


def _trim(line: str) -> str:
    return line.rstrip("\r").lstrip("\ufeff")  # joined files have a BOM at each seam


def _returns_as_ends(texts: Iterable[str]) -> Iterator[str]:
    return (text.replace("\r", "\n") for text in texts)
