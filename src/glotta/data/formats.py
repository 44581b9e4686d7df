"""Recognising a file's format from its name and first lines, and opening it."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice

from glotta.data import plain
from glotta.data.delimited import CsvDialect, delimited_table, find_dialect
from glotta.data.lines import (
    MEMORIES,
    SHEETS,
    FilePath,
    is_pipe,
    read_blocks,
    read_line_batches,
    read_whole_lines,
    require_encoding,
    suffix_of,
)
from glotta.data.objects import json_table, parse_json
from glotta.data.records import batched
from glotta.data.report import Log, Report, quoted
from glotta.data.schema import PAIR, Schema
from glotta.data.tables import JSON_LINES, SAMPLE_ROWS, RowBatch, Table, ready
from glotta.errors import DataError, OptionError

FORMATS = ("text", "csv", "tsv", "jsonl")  # that an option can name
MANY_LINES = 20_000  # in a batch: as many as a block of the file holds, where the format allows
_HEAD_CHARACTERS = 1_000_000


def open_table(
    path: FilePath | None,
    schema: Schema,
    encoding: str,
    log: Log,
    format: str | None = None,
    size: int = MANY_LINES,
) -> Table:
    """A file, or standard input, as a table. `format` stands in for the name's suffix."""
    if format not in (None, *FORMATS):
        raise OptionError(f"--format {format} is unknown. Use one of {', '.join(FORMATS)}.")
    if format == "text" and schema.columns:
        raise OptionError(f"Plain lines have no columns. Leave {schema.option} out.")
    suffix = f".{format}" if format else suffix_of(log.name)
    binary = suffix in (".parquet", *SHEETS)
    start = _first_bytes(path) if path and not is_pipe(path) and not binary else b""
    if path and (suffix == ".parquet" or start.startswith(b"PAR1\x15")):
        from glotta.data.parquet import parquet_table

        table = parquet_table(path, schema, log)
    elif path and suffix in SHEETS:
        from glotta.data.sheets import sheet_table

        table = sheet_table(path, schema, log)
    elif path and suffix in MEMORIES:
        table = _memory_table(path, schema, encoding, log)
    else:
        chunks = read_line_batches(path, encoding=encoding, size=size)
        if format == "text":
            table = plain.plain_table(chunks)
        else:
            head = next(chunks, []) if schema.answering and is_pipe(path) else _head(chunks)
            codec = require_encoding(encoding)
            table = _text_table(head, chunks, suffix, schema, codec.startswith("utf-16"), log)
            legacy = start.startswith(codecs.BOM_UTF8) or codec != "utf-8"
            table.for_excel = legacy and (len(head) >= SAMPLE_ROWS or not "".join(head).isascii())
        utf8 = require_encoding(encoding) == "utf-8"
        if path and size >= MANY_LINES and utf8 and b"\n" in start and (parse := table.from_bytes):
            table.pieces = (partial(parse, log.name, *block) for block in read_whole_lines(path))
    log.describe(table.layout)
    return table


def _memory_table(path: FilePath, schema: Schema, encoding: str, log: Log) -> Table:
    from glotta.data.memories import rows

    if schema.fields != PAIR and not schema.or_pairs:
        raise DataError(
            f"{log.name} holds pairs of translations. To use one side, first make a table of it "
            "with glotta clean."
        )
    wanted: Sequence[object] = [group[0] for group in schema.columns]
    if schema.languages and not wanted:
        with suppress(DataError):  # it may hold other languages
            next(rows(path, schema.languages, Log(Report(), log.name), encoding), None)
            wanted = schema.languages
    chunks = batched(rows(path, wanted, log, encoding), 500)
    first = list(islice(chunks, 1))  # which describes the file
    pieces = (
        ready(RowBatch([n for n, _ in c], [pair for _, pair in c])) for c in chain(first, chunks)
    )
    layout = log.report.files[log.name]
    return Table(layout, list(PAIR), {"source": [(0,)], "target": [(1,)]}, pieces)


def _first_bytes(path: FilePath) -> bytes:
    with closing(read_blocks(path)) as blocks:
        return next(blocks, b"")


def _head(chunks: Iterator[list[str]]) -> list[str]:
    head: list[str] = []
    for chunk in chunks:
        head += chunk
        if _sample_ends(head):
            break
    return head


def _sample_ends(lines: list[str]) -> int | None:
    """How many lines the format is told from, if there are as many."""
    count = characters = 0
    for number, line in enumerate(lines, 1):
        count += bool(line.strip())
        characters += len(line)
        if count == SAMPLE_ROWS or (characters > _HEAD_CHARACTERS and count > 2):
            return number
    return None


def _text_table(
    head: list[str], rest: Iterator[list[str]], suffix: str, schema: Schema, utf16: bool, log: Log
) -> Table:
    sample, chunks = head[: _sample_ends(head)], chain([head], rest)
    filled = [line.strip() for line in sample if line.strip()]
    if not filled and not schema.answering:
        raise DataError(f"{log.name} is empty. Check that it is the right file.")
    if not filled and suffix not in JSON_LINES:
        return plain.plain_table(chunks)
    if _is_json_lines(filled, suffix, schema, log):
        return json_table(head, rest, schema, log)
    dialect = find_dialect(sample, suffix, schema, utf16)
    in_cells = dialect and (dialect.header or suffix == ".csv" or schema.columns)
    if not in_cells and "text" in schema.fields and plain.is_fasttext(filled):
        return plain.fasttext_table(filled, chunks, schema, log)
    tabbed = 2 * sum("\t" in line for line in filled) > len(filled)
    pairs = schema.fields == PAIR and not schema.answering
    if pairs and not (in_cells or tabbed) and plain.is_lexicon(filled):
        return plain.lexicon_table(chunks)
    if schema.or_pairs and tabbed and not (dialect and dialect.width > 1):
        dialect = find_dialect(sample, ".tsv", schema, utf16)
    if dialect and not (schema.plain and _reads_as_lines(dialect, suffix, schema, log)):
        return delimited_table(dialect, head, rest, schema, log)
    if schema.plain:
        return plain.plain_table(chunks)
    other = f", or start each line with {plain.LABEL_PREFIX}NAME" if schema.labelled else ""
    if pairs:
        other = ", or give two aligned files with --source and --target"
    line = next(number for number, text in enumerate(head, 1) if text.strip())
    raise DataError(
        f"{log.at(line)}: {quoted(filled[0])} does not start a table. Put the "
        f"{' and the '.join(schema.fields)} in columns, as TSV or CSV{other}."
    )


def _reads_as_lines(dialect: CsvDialect, suffix: str, schema: Schema, log: Log) -> bool:
    """Whether lines that could be split are whole texts all the same. None has a header."""
    tabs = dialect.separator == "\t"
    if dialect.header or (schema.or_pairs and tabs and dialect.width > 1):
        return False
    if suffix not in (".csv", ".tsv") or (tabs and (schema.fields[1:] or dialect.width == 1)):
        return True
    if dialect.width > 1 and dialect.like_prose and dialect.regularity < 0.9:
        log.warn(1, f"whole lines were read. To read one column, name it with {schema.option}.")
        return True
    return dialect.width == 1 and dialect.regularity < 1


def _is_json_lines(lines: list[str], suffix: str, schema: Schema, log: Log) -> bool:
    named = suffix in JSON_LINES
    if not lines:
        return named
    values = [parse_json(line) for line in lines if line[0] in "{["]
    arrays = [value for value in values if isinstance(value, list) and value]
    records = sum(isinstance(value, dict) and bool(value) for value in values)
    if not schema.plain or schema.or_pairs:
        records += len(arrays)
    whole_array = len(lines) == 1 and arrays and isinstance(arrays[0][0], dict | list)
    spread = re.match(r'\[?\s*\{\s*"|\[\s*[\["]', "".join(islice(lines, 3))) and (
        lines[0] in ("[", "{", "[{") or (lines[0].startswith("[{") and not arrays)
    )
    if spread or (whole_array and not named) or (suffix == ".json" and not records):
        raise DataError(
            f"{log.name} is JSON, but not JSON Lines. Put each record on a line of its own, "
            "as jq -c '.[]' does for an array and jq -c . for a series of objects."
        )
    return named or 2 * records >= len(lines)
