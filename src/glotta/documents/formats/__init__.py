"""Each format takes a file apart into segments and the text around them, which stays as it is."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import PurePath
from typing import NamedTuple

from glotta.data import declared
from glotta.data.lines import XLIFF_SUFFIXES
from glotta.documents.formats.pieces import Original, Parsed
from glotta.errors import DataError, OptionError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    declaration: re.Pattern[bytes] | None = None  # finds the encoding that a file declares
    keeps_encoding: bool = False  # it can write any character in any encoding

    @property
    def parse(self) -> Callable[[Original], Parsed]:
        parse: Callable[[Original], Parsed] = import_module(f"{__name__}.{self.module}").parse
        return parse


FORMATS = {
    "text": Format("text", ()),
    "markdown": Format("markdown", (".md", ".markdown", ".mdown", ".mkd")),
    "html": Format("html", (".html", ".htm", ".xhtml"), declared.HTML, keeps_encoding=True),
    "po": Format("po", (".po", ".pot"), declared.PO),
    "xliff": Format("xliff", XLIFF_SUFFIXES, declared.XML, keeps_encoding=True),
    "json": Format("json", (".json", ".arb")),
    "srt": Format("subtitles", (".srt",)),
    "vtt": Format("subtitles", (".vtt",)),
}
# Files with a syntax of their own, which would come back broken if they were read as plain lines.
_OTHERS = """.adoc .ass .docx .ftl .ini .ipynb .js .json5 .jsonc .mdx .mo .php .plist .properties
.py .resx .rst .ssa .strings .stringsdict .svg .tex .tmx .toml .ts .ttml .xcstrings .xml
.yaml .yml"""
_STARTS = re.compile(
    r"\ufeff?\s*+(?:(?P<po>(?:#.*+\s*+)*+(?:msgctxt|msgid) \")|(?P<vtt>WEBVTT\s)"
    r"|(?P<srt>\d++\s*\n\d\d:\d\d:\d\d,\d+ -->)|(?P<json>\{\s*\n\s*\".*\":)"
    r'|(?P<jsonl>\{\s*".*":.*\}\s*\n\{)'
    r"|(?:<\?xml[^>]*+>\s*+)?(?:(?P<xliff><xliff\s)|(?P<html>(?i:<!doctype html|<html[\s>]))))"
)


def require_plain(start: str, name: str) -> None:
    """Refuse a text that is plainly in a format, where its name did not say so."""
    if found := _STARTS.match(start):
        raise DataError(
            f"{name}, line 1: this is not plain text. Add --format {found.lastgroup}, "
            "or --format text to translate each line as prose."
        )


def format_name(name: str | None, file: str = "") -> str:
    """The format that is named, or else the one that a file's name gives."""
    if name is not None:
        if name not in FORMATS:
            raise OptionError(
                f"The format {name[:30]} is unknown. Choose from: {', '.join(FORMATS)}."
            )
        return name
    path = PurePath(file.lower())
    suffix = (PurePath(path.stem) if path.suffix in COMPRESSED else path).suffix
    if suffix in _OTHERS.split():
        raise OptionError(
            f"{file}: glotta cannot translate {suffix} files without breaking them. Convert it to "
            "XLIFF or PO, or add --format text to translate each line as prose."
        )
    return next((key for key, each in FORMATS.items() if suffix in each.suffixes), "text")
