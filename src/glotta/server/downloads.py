"""Translated files, which wait in memory for a short while under names that nobody can guess."""

import asyncio
import secrets
from typing import NamedTuple
from urllib.parse import quote

from starlette.responses import Response

from glotta.server import limits
from glotta.server.limits import Refusal


class _Download(NamedTuple):
    name: str
    content: bytes


class Downloads:
    def __init__(self) -> None:
        self._waiting: dict[str, _Download] = {}

    def add(self, name: str, content: bytes) -> str:
        """The key under which a file now waits."""
        sizes = [len(each.content) for each in self._waiting.values()]
        if len(sizes) >= limits.DOWNLOADS or sum(sizes) + len(content) > limits.DOWNLOAD_BYTES:
            raise limits.overloaded()
        key = secrets.token_urlsafe(24)
        self._waiting[key] = _Download(name, content)
        asyncio.get_running_loop().call_later(limits.DOWNLOAD_SECONDS, self._waiting.pop, key)
        return key

    async def download(self, key: str) -> Response:
        """A file from /translate_file. It is never shown as a page of this site."""
        if key not in self._waiting:
            raise Refusal("There is no such file, or it has expired. Send it again.", 404)
        name, content = self._waiting[key]
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(content, headers=headers, media_type="application/octet-stream")
