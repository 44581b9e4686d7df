"""Structured records: JSON Lines, and tuples or dictionaries in memory."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from numbers import Real
from typing import Any

from glotta.data.columns import Row, Schema, name_key
from glotta.data.report import Layout, Log, quoted

_SAMPLE_ITEMS = 200
_TURN_KEYS = ("turns", "messages", "conversation", "conversations", "dialogue", "dialog")
_NOT_SPEAKERS = ("system", "developer", "tool", "function")
_SURROGATE = re.compile("[\ud800-\udfff]")

BLANK, INVALID = object(), object()


class _Malformed(Exception):
    """An item cannot be a record, for the reason given."""


def parse_json(line: str) -> object:
    """The value on a line, or else BLANK or INVALID."""
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return INVALID if line.strip() else BLANK


def object_rows(items: Iterable[object], kind: str, schema: Schema, log: Log) -> Iterator[Row]:
    """The wanted fields of each item."""
    numbered = enumerate(map(_unwrapped, items), 1)
    head = list(islice(numbered, _SAMPLE_ITEMS))
    keys = _choose_keys(head, schema, log)
    names = [quoted(key) if isinstance(key, str) else f"position {key + 1}" for key in keys]
    whole = schema.turns and len(keys) < 2
    fields = ("turns",) if whole else schema.fields
    log.describe(Layout(kind, dict(zip(fields, names, strict=False))))
    by_name = any(isinstance(key, str) for key in keys)
    widths = [len(item) for _, item in head if isinstance(item, list | tuple)]
    width = max(sorted(set(widths)), key=widths.count, default=0)
    for line, item in chain(head, numbered):
        try:
            if item is BLANK:
                yield line, ()
                continue
            if item is INVALID:
                raise _Malformed("not valid JSON")
            if by_name:
                values = [_lookup(item, key) for key in keys]
            elif not keys and (whole or schema.plain):
                values = [item]
            elif isinstance(item, list | tuple) and len(item) == width:
                values = [item[int(key)] for key in keys]
            else:
                raise _Malformed(f"not a ({', '.join(schema.fields)}) record like the others")
            yield line, _turns(values[0], line, log) if whole else list(map(_text, values))
        except _Malformed as reason:
            log.reject(line, str(reason))


def _unwrapped(item: Any) -> object:
    """Plain containers for array rows, and the inside of `{"translation": {"en": ...}}`."""
    if isinstance(item, str | tuple | list):
        return item
    if isinstance(item, Mapping):
        inner = item.get("translation")
        return inner if isinstance(inner, Mapping) else item
    return item.tolist() if hasattr(item, "tolist") else item


def _choose_keys(head: list[tuple[int, object]], schema: Schema, log: Log) -> Sequence[str | int]:
    """The keys or positions to read, from the commonest shape. Empty where the item is all."""
    mappings = [(line, item) for line, item in head if isinstance(item, Mapping)]
    lists = [(line, item) for line, item in head if isinstance(item, list | tuple)]
    if mappings and len(mappings) >= len(lists):
        shapes = [frozenset(item) for _, item in mappings]
        shape = max(shapes, key=shapes.count)
        alike = [(line, item) for line, item in mappings if item.keys() == shape]
        keys = list(alike[0][1])
        names = list(map(str, keys))
        if schema.turns and not schema.columns:
            for name in names:
                if name_key(name) in _TURN_KEYS:
                    return [name]
        rows = [[item[key] for key in keys] for _, item in alike]
        return [names[index] for index in schema.choose(names, rows, log.at(alike[0][0]))]
    if not lists or (schema.turns and not schema.columns):
        return []
    widths = [len(item) for _, item in lists]
    width = max(sorted(set(widths)), key=widths.count)
    same = [(line, item) for line, item in lists if len(item) == width]
    if width == len(schema.fields) and not schema.columns and not schema.labelled:
        return range(width)
    return schema.choose(None, [item for _, item in same], log.at(same[0][0]))


def _lookup(item: object, key: str | int) -> object:
    if not isinstance(item, Mapping):
        raise _Malformed("not an object with keys")
    if key in item:
        return item[key]
    for name, value in item.items():
        if name_key(name) == name_key(key):
            return value
    raise _Malformed(f"no key {quoted(str(key))}")


def _text(value: object) -> str:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise _Malformed("half of a surrogate pair, which is not text")
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, Real):
        return str(value).removesuffix(".0")
    if hasattr(value, "tolist"):
        return _text(value.tolist())
    raise _Malformed(f"a value of type {type(value).__name__} where text should be")


def _turns(conversation: object, line: int, log: Log) -> list[str]:
    if not isinstance(conversation, list | tuple):
        raise _Malformed("not a list of turns")
    turns = []
    for turn in conversation:
        if isinstance(turn, Mapping):
            message = {name_key(key): value for key, value in turn.items()}
            role = name_key(message.get("role", message.get("from")))
            if role in _NOT_SPEAKERS:
                log.skip(line, f"{role} message")
                continue
            key = next((key for key in ("content", "text", "value") if key in message), "content")
            turn = _lookup(message, key)
            if isinstance(turn, list):
                turn = " ".join(_text(_lookup(part, "text")) for part in turn)
        turns.append(_text(turn))
    return turns
