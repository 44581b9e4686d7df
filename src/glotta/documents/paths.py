"""Translating one file into another, with no harm to what is already at either path."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from glotta.data.declared import decode_declared
from glotta.data.lines import file_name, read_blocks
from glotta.data.report import counted
from glotta.documents.formats import COMPRESSED, FORMATS, format_name, require_plain
from glotta.documents.formats.pieces import Original
from glotta.documents.pipeline import FileReport, Pipeline
from glotta.errors import DataError, OptionError
from glotta.files import StrPath, check_writable, starts_like_model, write_atomically

MAX_FILE_BYTES = 200_000_000
_CATALOGUES = ("po", "xliff")  # they keep their sources, so they can be translated in place


def translate_file(
    pipeline: Pipeline,
    source: StrPath,
    target: StrPath | BinaryIO,
    format: str | None,
    encoding: str,
) -> FileReport:
    name, blocks = file_name(source), list(_within_limit(source))
    is_path = isinstance(target, str | os.PathLike)
    chosen = format_name(format, str(target) if is_path and str(source) == "-" else name)
    if format is None and chosen == "text" and blocks:
        require_plain(blocks[0].decode(errors="replace"), name)
    if isinstance(target, str | os.PathLike):
        _check_target(Path(source), Path(target), chosen, blocks, encoding)
    content, report = pipeline.file(blocks, name, chosen, encoding)
    if isinstance(target, str | os.PathLike):
        write_atomically(target, content)
    else:
        target.write(content)
    return report


def _within_limit(source: StrPath) -> Iterator[bytes]:
    size = 0
    for block in read_blocks(source):
        if (size := size + len(block)) > MAX_FILE_BYTES:
            raise DataError(
                f"{file_name(source)} is larger than the limit of {MAX_FILE_BYTES:,} bytes for a "
                "file that is translated whole. Split it."
            )
        yield block


def _check_target(
    source: Path, target: Path, format: str, blocks: list[bytes], encoding: str
) -> None:
    check_writable(target)
    if target.suffix == ".glotta" or (target.exists() and starts_like_model(target)):
        raise OptionError(f"{target} is the name of a model. Choose another output.")
    if target.suffix.lower() in COMPRESSED:
        raise OptionError(f"{target}: a translation is not compressed. Leave {target.suffix} out.")
    if not target.exists():
        return
    if format not in _CATALOGUES:
        if source.exists() and source.samefile(target):
            raise OptionError(f"{target} is the file to translate. Choose another output.")
        return
    had: dict[str, str] = {}
    with suppress(DataError):
        had = _reviewed(read_blocks(target), str(target), format, "utf-8")
    if had and (
        lost := had.items() - _reviewed(blocks, file_name(source), format, encoding).items()
    ):
        raise OptionError(
            f"{target} has {counted(len(lost), 'translation')} that would be lost. Merge the new "
            "messages into it, as msgmerge does, and give it as the input; or choose another name."
        )


def _reviewed(blocks: Iterable[bytes], name: str, format: str, encoding: str) -> dict[str, str]:
    texts, _ = decode_declared(blocks, name, FORMATS[format].declaration, encoding)
    text = "".join(texts).removeprefix("\ufeff")
    return FORMATS[format].parse(Original(text, name, format, None)).memory
