"""Messages in JSON, nested to any depth. Keys, numbers and the notes to translators stay."""

import json
import re
from collections.abc import Iterator
from functools import partial

from glotta.data.report import place
from glotta.documents.formats.inline import message
from glotta.documents.formats.pieces import Entry, Original, Parsed, spliced
from glotta.errors import DataError

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_SURROGATE = re.compile("[\ud800-\udfff]")
# A message of a browser extension or of FormatJS is an object with its text under one such key.
_TEXT_KEYS = {"message", "defaultMessage"}
_NOTE_KEYS = {"description", "placeholders", "id", "meaning", "file", "start", "end"}
# Under one of these, a name in lower case is a setting.
_SETTING_KEY = re.compile(r"(?:id|key|slug|type|icon|lang|language|locale|dir|format|color|status)")
_SETTING = re.compile(r"[a-z][\w-]*")


class _Members(list[tuple[str, object]]):
    """An object's members in their order, with any that repeat a key."""


def parse(original: Original) -> Parsed:
    text = original.text
    try:
        tree = json.loads(text, object_pairs_hook=_Members, parse_int=float)
        are_prose = list(_strings(tree, "", True))
    except json.JSONDecodeError as error:
        advice = " For a record a line, name the text with --field." * (error.msg == "Extra data")
        problem = f"this is not valid JSON ({error.msg.removesuffix(' at')}).{advice}"
        raise DataError(f"{place(original.name, error.lineno)}: {problem}") from None
    except RecursionError:
        raise DataError(f"{original.name} is nested too deeply to be read.") from None
    changes, line, done = [], 1, 0
    for found, is_prose in zip(_STRING.finditer(text), are_prose, strict=True):
        if is_prose:
            line, done = line + text.count("\n", done, found.start()), found.start()
            entry = Entry(
                found[0], [message(json.loads(found[0]), line)], partial(_write, found[0])
            )
            changes.append((*found.span(), [entry]))
    return Parsed(spliced(text, changes))


def _strings(value: object, key: str, is_prose: bool) -> Iterator[bool]:
    """For each string in the order of the file, keys too, whether to translate it."""
    if isinstance(value, str):
        is_setting = _SETTING_KEY.fullmatch(key) and _SETTING.fullmatch(value)
        is_literal = value in ("true", "false", "null") or value.startswith("@:")
        yield is_prose and not (is_setting or is_literal or _SURROGATE.search(value))
    elif isinstance(value, _Members):
        keys = {name for name, _ in value}
        is_message = bool(key and keys & _TEXT_KEYS) and keys <= _TEXT_KEYS | _NOTE_KEYS
        for name, member in value:
            yield False
            is_note = name.startswith(("@", "$schema", "//", "_comment"))
            is_note |= is_message and name in _NOTE_KEYS
            yield from _strings(member, name, is_prose and not is_note)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key or "[]", is_prose)


def _write(old: str, texts: list[str]) -> str:
    return old if texts[0] == json.loads(old) else json.dumps(texts[0], ensure_ascii=False)
