"""Formats with a record on each line and no separator: plain text, fastText's, and lexicons."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from glotta.data.lines import lines_in
from glotta.data.objects import numbered
from glotta.data.report import Layout, Log, quoted
from glotta.data.schema import PAIR, Schema
from glotta.data.tables import BLANK, COMMENT, Address, Malformed, RowBatch, Table

LABEL_PREFIX = "__label__"
PLAIN = Layout("plain lines")

_LABEL = re.compile(rf"(?<![^\s,;]){LABEL_PREFIX}(\S*?)(?:[,;]?(?=\s|$)|[,;](?={LABEL_PREFIX}))")
_LABEL_TO_COMMA = re.compile(rf"(?<![^\s,;]){LABEL_PREFIX}([^\s,;]*)[,;]?")
# A word, perhaps its variant's number and Kaldi's probabilities, its phonemes, and a comment.
_ENTRY = re.compile(r"\s*(\S+?)(?:\(\d+\))?(?:\s++\d++\.\d++)*+\s++(\S.*?)(?:\s#\s.*)?")
_PHONEME = re.compile(r"[^\s.,!]{1,3}(_[BIES])?|\.")


@dataclass
class LineBatch(RowBatch):
    def column(self, key: Any) -> list[Any]:
        return list(self.records)


def plain_table(chunks: Iterator[list[str]]) -> Table:
    return Table(PLAIN, ["text"], {"text": [(0,)]}, numbered(chunks, _lines), _from_bytes, ".txt")


def whole_paragraphs(chunks: Iterator[list[str]]) -> Iterator[list[str]]:
    """The same lines, in chunks that end at a blank line wherever they hold one."""
    held: list[str] = []
    for chunk in chunks:
        blanks = (index + 1 for index, line in enumerate(chunk) if not line.strip())
        cut = max(blanks, default=len(chunk))
        yield held + chunk[:cut]
        held = chunk[cut:]
    if held:
        yield held


def _from_bytes(name: str, numbers: range, block: bytes) -> RowBatch:
    return _lines(numbers, lines_in(block, numbers[0], name))


def _lines(numbers: range, lines: list[str]) -> RowBatch:
    return LineBatch(numbers, lines, {}, lines)


def is_fasttext(lines: list[str]) -> bool:
    return 2 * sum(bool(_LABEL.search(line)) for line in lines) > len(lines)


def fasttext_table(
    sample: list[str], chunks: Iterator[list[str]], schema: Schema, log: Log
) -> Table:
    """Where a comma follows the label on every line, it ends the label."""
    labels = ["".join(found) for line in sample if (found := _LABEL.findall(line))]
    commas = [label for label in labels if "," in label or ";" in label]
    glued = len(commas) == len(labels)
    if commas and not glued and schema.labelled:
        log.report.warnings.append(
            f"in {log.name}, {quoted(commas[0])} is a label: only a space ends one."
        )
    split = partial(_labels_and_text, _LABEL_TO_COMMA if glued else _LABEL, schema.labelled)
    fields: dict[str, list[Address]] = {"label": [(0,)]} if schema.labelled else {}
    layout = Layout("fastText lines" + ", without their labels" * (not schema.labelled))
    fields[schema.fields[-1]] = [(1,)]
    return Table(layout, ["label", "text"], fields, numbered(chunks, _parsed, split), suffix=".txt")


def _labels_and_text(pattern: re.Pattern[str], labelled: bool, line: str) -> tuple[object, str]:
    parts = pattern.split(line)
    labels = parts[1::2]
    if labelled and not labels:
        raise Malformed(f"no {LABEL_PREFIX}" if line.strip() else BLANK)
    return labels[0] if len(labels) == 1 else labels or None, "".join(parts[::2]).strip()


def is_lexicon(lines: list[str]) -> bool:
    """Whether each word has about as many short symbols as letters, and they are of few kinds."""
    entries = [_ENTRY.fullmatch(line[:1000]) for line in lines if not line.startswith(";;;")]
    found = [(entry[1], entry[2].split()) for entry in entries if entry]
    symbols = [symbol for _, sounds in found for symbol in sounds]
    letters = sum(len(word) for word, _ in found)
    return (
        len(found) >= 0.9 * len(entries) > 0
        and sum(bool(_PHONEME.fullmatch(symbol)) for symbol in symbols) >= 0.95 * len(symbols)
        and max(1.5 * len(found), letters / 3) <= len(symbols) <= 3 * letters
        and len({symbol.split("_")[0] for symbol in symbols}) <= 150
        and not any(unicodedata.east_asian_width(symbol[0]) == "W" for symbol in symbols)
    )


def lexicon_table(chunks: Iterator[list[str]]) -> Table:
    fields: dict[str, list[Address]] = {"source": [(0,)], "target": [(1,)]}
    layout = Layout("lexicon of words and phonemes")
    return Table(layout, list(PAIR), fields, numbered(chunks, _parsed, _entry), suffix=".txt")


def _entry(line: str) -> tuple[object, str]:
    if not line.strip() or line.startswith(";;;"):
        raise Malformed(COMMENT if line.strip() else BLANK)
    if len(line) > 1000 or not (entry := _ENTRY.fullmatch(line.rstrip())):
        raise Malformed("not a word and its phonemes")
    return entry[1], entry[2]


def _parsed(
    split: Callable[[str], tuple[object, str]], numbers: range, lines: list[str]
) -> RowBatch:
    batch = RowBatch(numbers, [], {}, lines)
    for index, line in enumerate(lines):
        try:
            batch.records.append(split(line))
        except Malformed as reason:
            batch.records.append(("", ""))
            batch.faults[index] = str(reason)
    return batch
