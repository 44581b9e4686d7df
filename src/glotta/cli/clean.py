"""`glotta clean`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import glotta
from glotta.cli import options
from glotta.cli.streams import write_json


def clean(
    output: Annotated[
        Path, Option("--output", "-o", help="Where to write what is kept; - for standard output.")
    ],
    data: Annotated[Path | None, Argument(help="Lines or pairs; - for standard input.")] = None,
    source: options.Source = None,
    target: options.Target = None,
    languages: Annotated[
        str | None,
        Option(help="Those to keep, such as en,fr; or any.", show_default="the data's main ones"),
    ] = None,
    models: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A language model or a translator to judge with. Repeatable."),
    ] = None,
    rejected: Annotated[
        Path | None, Option(help="Write each dropped line here, with its number and reason.")
    ] = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Drop duplicates, wrong languages and other noise from a corpus."""
    result = glotta.clean(
        data,
        output,
        source=source,
        target=target,
        languages=languages,
        models=models or (),
        rejected=rejected,
        columns=columns,
        encoding=encoding,
        threads=threads,
        quiet=quiet,
    )
    if as_json:
        write_json([result.summary()])
