"""`glotta serve`."""

from typing import Annotated

from typer import Option

import glotta
from glotta.cli import options
from glotta.cli.translate import GlossaryFile, MemoryFile


def serve(
    models: Annotated[
        list[str] | None, Option("--model", "-m", help="A model to serve too. Repeat it for more.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(help="The port; 0 takes a free one.")] = 5000,
    api_key: Annotated[
        str | None, Option(envvar="GLOTTA_API_KEY", help="A key that requests must give.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(help="A site whose pages may call the server, or *.")
    ] = None,
    glossary: GlossaryFile = None,
    memory: MemoryFile = None,
    threads: options.Threads = None,
) -> None:
    """Serve the models over HTTP, with a playground and LibreTranslate's interface."""
    glotta.serve(
        models or (),
        host=host,
        port=port,
        api_key=api_key,
        allow_origins=allow_origin or (),
        glossary=glossary,
        memory=memory,
        threads=threads,
    )
