"""`glotta rescore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import glotta
from glotta.cli import options
from glotta.cli.streams import write_json, write_lines
from glotta.cli.translate import load_translator
from glotta.data import read_lines
from glotta.errors import OptionError


def rescore(
    models: options.ModelNames,
    nbest: Annotated[
        Path | None, Argument(help="Lines of ID ||| TEXT ||| FEATURES ||| SCORE.")
    ] = None,
    input_path: options.Input = None,
    source: Annotated[Path | None, Option(help="A translator's source texts, one a line.")] = None,
    weight: Annotated[
        float | None, Option(help="The model's share of the new score.", show_default="0.5")
    ] = None,
    whole_list: Annotated[
        bool, Option("--all", help="Print the whole reranked list, not only each best text.")
    ] = False,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Rerank another system's n-best list, in Moses' format."""
    if nbest and input_path:
        raise OptionError("Give the n-best list as an argument or with -i, not both.")
    model = (
        load_translator(models, threads) if models[1:] else glotta.load(models[0], threads=threads)
    )
    sources = None if source is None else list(read_lines(source, encoding=encoding))
    entries = read_lines(nbest or input_path, encoding=encoding)
    ranked = glotta.rescore(model, sources, entries, **options.given(weight=weight))
    for number, found in enumerate(ranked):
        if as_json:
            best = found[0].text if found else ""
            write_json([{"text": best, "hypotheses": [h._asdict() for h in found]}])
        elif whole_list:
            write_lines(
                f"{number} ||| {h.text} ||| {h.features} Glotta0= {h.log_prob:g} ||| {h.score:g}"
                for h in found
            )
        else:
            write_lines([found[0].text if found else ""])
