"""`glotta identify`."""

from typing import Annotated

from typer import Option

from glotta.cli import options
from glotta.cli.classify import Explain, classify


def identify(
    texts: options.Texts = None,
    path: options.Input = None,
    languages: Annotated[str | None, Option(help="Choose among these only, such as en,es.")] = None,
    top: options.Top = 1,
    explain: Explain = False,
    as_json: options.Json = False,
    model: options.ModelName = "languages",
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Name the language of each text."""
    classify(model, texts, path, languages, top, explain, as_json, encoding, threads)
