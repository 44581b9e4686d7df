"""The fields of a request to LibreTranslate's endpoints, which come in four encodings."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Request

from glotta.server import limits
from glotta.server.limits import Refusal

Fields = dict[str, Any]


async def read_fields(request: Request, files: int = 0) -> Fields:
    kind = request.headers.get("content-type", "")
    try:
        if "json" in kind:
            fields = json.loads(await request.body())
            if not isinstance(fields, dict):
                raise ValueError
            return fields
        fields = dict(parse_qsl(request.url.query, errors="strict"))
        if kind.startswith("multipart/"):
            return fields | dict(
                await request.form(max_files=files, max_part_size=limits.BODY_BYTES)
            )
        body = (await request.body()).decode()
        return fields | dict(parse_qsl(body, errors="strict", max_num_fields=100))
    except UnicodeError:
        raise Refusal("Invalid request: the text is not UTF-8") from None
    except ValueError, RecursionError:
        raise Refusal("Invalid JSON format" if "json" in kind else "Invalid form") from None


def required(fields: Fields, name: str) -> Any:
    if not fields.get(name):
        raise Refusal(f"Invalid request: missing {name} parameter")
    return fields[name]


def number(fields: Fields, name: str, default: int, most: int) -> int:
    try:
        value = int(fields.get(name) or default)
    except TypeError, ValueError, OverflowError:
        raise Refusal(f"Invalid request: {name} parameter is not a number") from None
    if value > most:
        raise Refusal(f"Invalid request: {name} parameter must be <= {most}")
    return value


def flag(fields: Fields, name: str) -> bool:
    return str(fields.get(name)).lower() in ("true", "1")


def glossary(fields: Fields) -> tuple[tuple[str, str], ...]:
    """An object of terms and their translations, which a form gives as JSON."""
    given = fields.get("glossary") or {}
    with suppress(ValueError, RecursionError):
        given = json.loads(given) if isinstance(given, str) else given
    if not (isinstance(given, dict) and all(isinstance(text, str) for text in given.values())):
        raise Refusal("Invalid request: glossary must be an object of terms and translations")
    limits.listed([term + text for term, text in given.items()], limits.GLOSSARY_CHARACTERS)
    return tuple(given.items())
