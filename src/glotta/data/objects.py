"""Structured records: JSON Lines, and strings, tuples or dictionaries in memory."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from glotta.data.lines import MAX_LINE_CHARACTERS, lines_in
from glotta.data.names import name_key
from glotta.data.records import batched
from glotta.data.report import Layout, Log
from glotta.data.schema import Schema
from glotta.data.tables import (
    ABSENT,
    BLANK,
    HALF_PAIR,
    SAMPLE_ROWS,
    Address,
    Malformed,
    Piece,
    RowBatch,
    Table,
    Values,
    headless_names,
    locate,
    text_of,
)

_BATCH_ITEMS = 1000
_NOT_SPEAKERS = ("system", "developer", "tool", "function")


@dataclass
class ObjectBatch(RowBatch):
    """Records that are dictionaries."""

    def column(self, key: Any) -> list[Any]:
        try:
            return super().column(key)
        except KeyError:
            return [_lookup(record, key) for record in self.records]

    def columns(self, names: Sequence[str]) -> Values:
        keys: Iterable[Any] = names
        if not set(names).issuperset(chain.from_iterable(self.records)):
            keys = dict.fromkeys(chain(names, *self.records))
        return {str(key): [record.get(key) for record in self.records] for key in keys}


def parse_json(line: str) -> object:
    """The value on a line, or else `Malformed`. Half of a surrogate pair becomes `?`."""
    return _leniently(line)[0]


def _leniently(line: str) -> tuple[object, bool]:
    """A value that may hold NaN or a raw TAB, and whether it had half of a surrogate pair."""
    try:
        item = json.loads(line, strict=False)
        text = json.dumps(item, ensure_ascii=False) if "\\ud" in line.lower() else ""
    except ValueError, RecursionError:
        return Malformed("not valid JSON" if line.strip() else BLANK), False
    whole = text.encode(errors="replace").decode()
    return (item, False) if whole == text else (json.loads(whole), True)


def json_table(head: list[str], rest: Iterator[list[str]], schema: Schema, log: Log) -> Table:
    sample = list(map(parse_json, head[: 2 * SAMPLE_ROWS]))
    table, shape = _table(sample, "JSON Lines", schema, log)
    table.pieces, table.suffix = numbered(chain([head], rest), _parsed, shape), ".jsonl"
    table.from_bytes = partial(_parsed_bytes, shape)
    return table


def memory_table(items: Iterable[object], schema: Schema, log: Log) -> Table:
    chunks = batched(map(_plain, items), _BATCH_ITEMS)
    head = next(chunks, [])
    table, shape = _table(head[:SAMPLE_ROWS], "records", schema, log)
    table.pieces, table.unchecked = numbered(chain([head], chunks), shape), True
    return table


def numbered(chunks: Iterable[list[Any]], make: Any, *arguments: Any) -> Iterator[Piece]:
    """`make(*arguments, numbers, chunk)` for each chunk, not yet called."""
    first = 1
    for chunk in filter(None, chunks):
        yield partial(make, *arguments, range(first, first + len(chunk)), chunk)
        first += len(chunk)


def _plain(item: Any) -> object:
    return item.tolist() if not isinstance(item, str) and hasattr(item, "tolist") else item


def _table(sample: list[Any], kind: str, schema: Schema, log: Log) -> tuple[Table, Any]:
    """A table of the commonest shape, as yet without records, and what makes its batches."""
    mappings = [item for item in sample if isinstance(item, Mapping)]
    lists = [item for item in sample if isinstance(item, list | tuple)]
    if any(mappings) and len(mappings) >= len(lists):
        keys = list(dict.fromkeys(chain.from_iterable(mappings)))
        spelt = list({name_key(key): str(key) for key in reversed(keys)}.values())
        header = [key for key in map(str, keys) if key in spelt]
        rows = [[_lookup(item, key, None) for key in header] for item in mappings]
        where = log.at(1 + next(i for i, item in enumerate(sample) if item is mappings[0]))
        layout, fields = locate(schema, header, rows, kind, where, by_name=True)
        return Table(layout, keys, fields, iter(()), keyed=True), _objects
    if not lists or (schema.turns and not schema.columns):
        whole = schema.turns or len(schema.fields) == 1
        names = ["turns"] if schema.turns else list(schema.fields)
        found: dict[str, list[Address]] = {name: [(index,)] for index, name in enumerate(names)}
        shape = _wholes if whole else partial(_rows, schema.fields, len(names))
        return Table(Layout(kind), names, found, iter(())), shape
    widths = list(map(len, lists))
    width = max(sorted(set(widths)), key=widths.count)
    if width == 2 and not schema.labelled and (schema.or_pairs or schema.fields[1:]):
        schema = schema if schema.columns else schema.naming([1, 2])
    same = [item for item in lists if len(item) == width and item]
    where = log.at(1 + next(i for i, item in enumerate(sample) if item is lists[0]))
    layout, fields = locate(schema, None, same or [[""]], kind, where)
    names = headless_names(fields, width)
    return Table(layout, names, fields, iter(())), partial(_rows, tuple(fields), width)


def _parsed_bytes(shape: Any, name: str, numbers: range, block: bytes) -> RowBatch:
    """Sound lines are never decoded as a whole, nor encoded again."""
    from msgspec.json import decode

    lines = block.split(b"\n")[:-1]
    with suppress(ValueError, RecursionError):
        if b"\r" not in block and len(lines[0]) <= MAX_LINE_CHARACTERS:
            batch: RowBatch = shape(numbers, list(map(decode, lines)))
            return replace(batch, written=lines)
    return _parsed(shape, numbers, lines_in(block, numbers[0], name))


def _parsed(shape: Any, numbers: range, lines: list[str]) -> RowBatch:
    from msgspec.json import decode  # six times as fast as json.loads

    halves = []
    try:
        items = list(map(decode, lines))
    except ValueError, RecursionError:
        items = []
        for index, line in enumerate(lines):
            try:
                items.append(decode(line))
            except ValueError, RecursionError:
                item, halved = _leniently(line)
                items.append(item)
                halves += [index] * halved
    batch: RowBatch = shape(numbers, items)
    batch.written = lines
    batch.faults |= dict.fromkeys(halves, HALF_PAIR)
    return batch


def _objects(numbers: range, items: list[Any]) -> RowBatch:
    if set(map(type, items)) == {dict}:
        return ObjectBatch(numbers, items)
    faults = {
        index: _fault(item, "not an object with keys")
        for index, item in enumerate(items)
        if not isinstance(item, Mapping)
    }
    return ObjectBatch(numbers, [{} if i in faults else x for i, x in enumerate(items)], faults)


def _rows(fields: Sequence[str], width: int, numbers: range, items: list[Any]) -> RowBatch:
    reason = f"not a ({', '.join(fields)}) record like the others"
    faults = {
        index: _fault(item, reason)
        for index, item in enumerate(items)
        if not isinstance(item, list | tuple) or len(item) != width
    }
    return RowBatch(
        numbers, [[""] * width if i in faults else x for i, x in enumerate(items)], faults
    )


def _wholes(numbers: range, items: list[Any]) -> RowBatch:
    faults = {i: str(item) for i, item in enumerate(items) if isinstance(item, Malformed)}
    return RowBatch(numbers, [("" if i in faults else x,) for i, x in enumerate(items)], faults)


def _fault(item: object, otherwise: str) -> str:
    return str(item) if isinstance(item, Malformed) else otherwise


def _lookup(item: Mapping[Any, object], key: str, otherwise: object = ABSENT) -> object:
    if key in item:
        return item[key]
    wanted = name_key(key)
    return next((value for name, value in item.items() if name_key(name) == wanted), otherwise)


def turns_of(conversation: object, line: int, log: Log) -> list[str]:
    """What the speakers say in a list of strings or of messages."""
    conversation = _plain(conversation)
    if not isinstance(conversation, list | tuple):
        raise Malformed("not a list of turns")
    turns = []
    for turn in conversation:
        if isinstance(turn, Mapping):
            role = name_key(_lookup(turn, "role", _lookup(turn, "from")))
            if role in _NOT_SPEAKERS:
                log.skip(line, f"{role} message")
                continue
            turn = _content(turn, "content", "text", "value")
            if isinstance(turn, list):
                turn = " ".join(text_of(_content(part, "text")) for part in turn)
        turns.append(text_of(turn))
    return turns


def _content(message: object, *keys: str) -> object:
    for key in keys if isinstance(message, Mapping) else ():
        if (value := _lookup(message, key)) is not ABSENT:  # type: ignore[arg-type]
            return value
    raise Malformed(f'no key "{keys[0]}"')
