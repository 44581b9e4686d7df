"""Who may ask, and how much: checked before a request reaches an endpoint."""

import asyncio
import json
import logging
import re
import secrets
import traceback
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glotta.errors import GlottaError
from glotta.server import limits
from glotta.server.limits import Refusal

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_BEARER = re.compile("^bearer(?: +|$)", re.IGNORECASE)
_TOO_LARGE = f"The body is larger than {limits.BODY_BYTES:,} bytes."


@dataclass(frozen=True)
class Access:
    """`hosts` are the names by which the server may be reached; none means any."""

    api_key: str | None
    origins: Sequence[str]
    hosts: Sequence[str]

    def check_key(self, request: Request, given: object) -> None:
        """The key is in the field `api_key` or in an Authorization header."""
        if self.api_key is None:
            return
        keys = [self.api_key]
        if not given:
            given = _BEARER.sub("", request.headers.get("authorization", ""))
            # A header is read as Latin-1, which some clients send. The others send UTF-8.
            keys.append(self.api_key.encode(errors="surrogateescape").decode("latin-1"))
        if not given:
            raise Refusal("Please contact the server operator to get an API key")
        if not any(secrets.compare_digest(ascii(given), ascii(key)) for key in keys):
            raise Refusal("Invalid API key", 403)

    def check_place(self, host: str, origin: str) -> None:
        """A browser sends another site's forms anywhere, and a name can be pointed at loopback."""
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        if self.hosts and name.strip("[]").lower() not in self.hosts:
            raise Refusal("This host name is not allowed. Use --api-key or --allow-origin.", 403)
        own = not origin or origin.partition("://")[2] == host
        if not (own or origin in self.origins or "*" in self.origins):
            raise Refusal("Requests from other sites are off. See --allow-origin.", 403)

    @classmethod
    def of(cls, host: str, api_key: str | None, origins: Sequence[str]) -> Access:
        origins = [origin.rstrip("/") for origin in origins]
        named = [urlsplit(origin).hostname or "" for origin in origins]
        return cls(
            api_key, origins, [*LOOPBACK, *named] if host in LOOPBACK and not api_key else []
        )


def json_response(content: object, status: int = 200) -> Response:
    headers = {"Retry-After": "1"} if status == 503 else None
    body = json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, status, headers, "application/json")


class Guard:
    """Applies the limits, and turns every failure into `{"error": message}`."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        self._in_flight += 1
        try:
            headers = dict(scope["headers"])
            host, origin = (headers.get(key, b"").decode("latin-1") for key in (b"host", b"origin"))
            self._access.check_place(host, origin)
            if self._in_flight > limits.REQUESTS_IN_FLIGHT:
                raise limits.overloaded()
            if int(headers.get(b"content-length", 0)) > limits.BODY_BYTES:
                raise Refusal(_TOO_LARGE, 413)
            again = await _read_ahead(receive)
            return await _unless_left(self._app(scope, again, send), receive)
        except (Refusal, GlottaError) as error:
            response = json_response({"error": str(error)}, getattr(error, "status", 400))
        except Exception as error:
            # An exception's message may quote a user's text, so only its type and place are logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("glotta").error("%s\n%s", type(error).__name__, place)
            response = json_response({"error": "The server failed on this request."}, 500)
        finally:
            self._in_flight -= 1
        return await response(scope, receive, send)


async def _unless_left(answering: Awaitable[None], receive: Receive) -> None:
    """Give up on an answer if its client leaves, which is all that can follow a whole body."""

    async def watch() -> None:
        await receive()
        patience.reschedule(0)

    try:
        async with asyncio.timeout(None) as patience:
            watcher = asyncio.create_task(watch())
            try:
                await answering
            finally:
                watcher.cancel()
    except TimeoutError:
        if not patience.expired():
            raise


async def _read_ahead(receive: Receive) -> Receive:
    """Read the whole body, within its limits. Return a `receive` that gives it again."""
    body, more = bytearray(), True
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            while more:
                message = await receive()
                if message["type"] != "http.request":
                    raise Refusal("The client left.")
                body += message.get("body", b"")
                more = message.get("more_body", False)
                if len(body) > limits.BODY_BYTES:
                    raise Refusal(_TOO_LARGE, 413)
    except TimeoutError:
        raise Refusal(f"The body took more than {limits.BODY_SECONDS} seconds.", 408) from None
    waiting = [{"type": "http.request", "body": bytes(body)}]

    async def again() -> Message:
        return waiting.pop() if waiting else await receive()

    return again
