"""`glotta.serve`. FastAPI and uvicorn are imported late, so that their absence is explained."""

import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

from glotta.documents.glossary import Glossary
from glotta.documents.memory import Memory, Pairs
from glotta.errors import MissingExtraError, OptionError, require_between
from glotta.server.catalogue import Catalogue, Models
from glotta.threads import thread_count

_MOST_CONNECTIONS = 2000
_LAST_SECONDS = 120  # for requests in flight at shutdown


def serve(
    models: Models = (),
    *,
    host: str = "127.0.0.1",
    port: int = 5000,
    api_key: str | None = None,
    allow_origins: Sequence[str] = (),
    glossary: Glossary | Pairs | None = None,
    memory: Memory | Pairs | None = None,
    threads: int | None = None,
) -> None:
    """Serve the built-in models and these until Ctrl-C or SIGTERM. Port 0 takes a free one.

    `models` is a list of paths, each named after its file, or a mapping from names to models.
    `glossary` and `memory` serve the first translator, and any other for the same languages.
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise MissingExtraError("Serving", "serve")
    import uvicorn

    from glotta.server.app import create_app
    from glotta.server.connection import Connection
    from glotta.server.guard import LOOPBACK, Access

    require_between("port", port, 0, 65_535)
    if api_key == "":
        raise OptionError("The API key is empty. Give a key, or leave the option out.")
    origins = [allow_origins] if isinstance(allow_origins, str) else allow_origins
    catalogue = Catalogue(models, glossary, memory)
    app = create_app(catalogue, Access.of(host, api_key, origins), thread_count(threads))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_MOST_CONNECTIONS)
    except OSError as error:
        raise OptionError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    catalogue.warm_up()
    if host not in LOOPBACK and api_key is None:
        print("Anyone who can reach this address can use it. Add --api-key.", file=sys.stderr)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    print(f"Serving {', '.join(catalogue.models)} at {address}", file=sys.stderr, flush=True)
    # There is no access log, because some clients put the text in the address.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="error",
        http=Connection,
        server_header=False,
        ws="none",
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_LAST_SECONDS,
    )
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
