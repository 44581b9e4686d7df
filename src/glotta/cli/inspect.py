"""`glotta evaluate` and `glotta info`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import glotta
from glotta.cli import options
from glotta.cli.streams import write_json, write_lines
from glotta.cli.translate import load_translator
from glotta.text.display import shown


def evaluate(
    models: options.ModelNames,
    data: options.DataFiles = None,
    source: options.Source = None,
    target: options.Target = None,
    report: Annotated[Path | None, Option(help="Also write one self-contained HTML page.")] = None,
    beam: options.Beam = None,
    lm: options.Lm = None,
    lm_weight: options.LmWeight = None,
    typed_words: Annotated[
        int | None, Option(help="Words on which to try suggestions.", show_default="3000")
    ] = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Score a model on test data."""
    if len(models) > 1 or lm:
        model = load_translator(models, threads, lm, lm_weight)
    else:
        model = glotta.load(models[0], threads=threads)
    scores = glotta.evaluate(
        model,
        data or None,
        source=source,
        target=target,
        columns=columns,
        encoding=encoding,
        beam=beam,
        typed_words=typed_words,
        report=report,
        name=" + ".join(Path(each).name for each in [*models, lm] if each),
        quiet=False,
    )
    if as_json:
        write_json([scores.summary()])
    else:
        write_lines(scores.table() if hasattr(scores, "table") else _outline(scores.summary()))


def info(model: options.ModelName, as_json: options.Json = False) -> None:
    """Show what a model is and how it was trained."""
    found = glotta.load(model).info()
    write_json([found]) if as_json else write_lines(_outline(found))


def _outline(fields: dict[str, Any], indent: str = "") -> Iterator[str]:
    width = max(map(len, fields), default=0)
    for name, value in fields.items():
        if isinstance(value, dict):
            yield f"{indent}{name}"
            yield from _outline(value, indent + "  ")
        else:
            yield f"{indent}{name:{width}}  {shown(value)}"
