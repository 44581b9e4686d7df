"""Recognising a file's format from its name and first lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath

from glotta.data.columns import Row, Schema
from glotta.data.objects import object_rows, parse_json
from glotta.data.report import Layout, Log, quoted
from glotta.data.tables import find_table, table_rows
from glotta.errors import DataError

LABEL_PREFIX = "__label__"
PLAIN, UNLABELLED = Layout("plain lines"), Layout("fastText lines, without their labels")
_LABEL = re.compile(rf"(?<!\S){LABEL_PREFIX}(\S*)")
_HEAD_LINES = 200
_HEAD_CHARACTERS = 1_000_000


def suffix_of(name: str) -> str:
    """The suffix that tells a file's format, beneath any for its compression."""
    return PurePath(re.sub(r"\.(gz|bz2|xz|zst)$", "", name.lower())).suffix


def file_rows(rest: Iterator[str], schema: Schema, log: Log) -> Iterator[Row]:
    """The wanted fields of each record in the lines of a file."""
    head = take_head(rest)
    lines = chain(head, rest)
    filled = [line.strip() for line in head if line.strip()]
    if not filled:
        raise DataError(f"{log.name} is empty. Check that it is the right file.")
    suffix = suffix_of(log.name)
    if _is_json_lines(filled, suffix, schema, log):
        return object_rows(map(parse_json, lines), "JSON Lines", schema, log)
    table = find_table(head, suffix, schema)
    labelled = 2 * sum(bool(_LABEL.search(line)) for line in filled) > len(filled)
    in_cells = table and (table.header or suffix == ".csv" or schema.columns)
    if labelled and not in_cells and "text" in schema.fields:
        return _fasttext_rows(lines, schema, log)
    if schema.plain and table and not table.header and (table.width > 1 or table.regularity < 1):
        if suffix in (".csv", ".tsv") and table.width > 1:
            log.warn(1, "whole lines were read. To read one column, name it with --columns.")
        table = None
    if table:
        return table_rows(lines, table, schema, log)
    if schema.plain:
        log.describe(PLAIN)
        return enumerate(zip(lines), 1)
    other = f", or start each line with {LABEL_PREFIX}NAME" if schema.labelled else ""
    if schema.fields[0] == "source":
        other = ", or give two aligned files with --source and --target"
    line = next(number for number, text in enumerate(head, 1) if text.strip())
    raise DataError(
        f"{log.at(line)}: {quoted(filled[0])} does not start a table. Put the "
        f"{' and the '.join(schema.fields)} in columns, as TSV or CSV{other}."
    )


def take_head(lines: Iterator[str]) -> list[str]:
    """The first lines, from which a file's format is told."""
    head = []
    count = characters = 0
    for line in lines:
        head.append(line)
        count += bool(line.strip())
        characters += len(line)
        if count == _HEAD_LINES or (characters > _HEAD_CHARACTERS and count > 2):
            break
    return head


def _is_json_lines(lines: list[str], suffix: str, schema: Schema, log: Log) -> bool:
    values = [parse_json(line) for line in lines if line[0] in "{["]
    arrays = [value for value in values if isinstance(value, list) and value]
    records = sum(isinstance(value, dict) for value in values)
    if not schema.plain:
        records += len(arrays)
    whole_array = len(lines) == 1 and arrays and isinstance(arrays[0][0], dict | list)
    spread = re.match(r'\[?\s*\{\s*"|\[\s*[\["]', "".join(lines[:3])) and (
        lines[0] in ("[", "{", "[{") or (lines[0].startswith("[{") and not arrays)
    )
    if spread or (whole_array and suffix != ".jsonl") or (suffix == ".json" and not records):
        raise DataError(
            f"{log.name} is JSON, but not JSON Lines. Put each record on a line of its own, "
            "as jq -c '.[]' does for an array and jq -c . for a series of objects."
        )
    return suffix in (".jsonl", ".ndjson") or 2 * records >= len(lines)


def _fasttext_rows(lines: Iterable[str], schema: Schema, log: Log) -> Iterator[Row]:
    log.describe(Layout("fastText lines") if schema.labelled else UNLABELLED)
    several = False
    for number, line in enumerate(lines, 1):
        parts = _LABEL.split(line)
        labels = parts[1::2]
        text = "".join(parts[::2])
        if not schema.labelled:
            yield number, (text,)
        elif not line.strip():
            yield number, ()
        elif not labels:
            log.reject(number, f"no {LABEL_PREFIX}")
        else:
            if len(labels) > 1 and not several:
                several = True
                log.warn(number, "a line with several labels is read as one example of each.")
            for label in labels:
                yield number, (label, text)
