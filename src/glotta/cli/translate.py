"""`glotta translate` and `glotta rescore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import glotta
from glotta.cli import options
from glotta.cli.streams import answer_batches, write_json, write_lines
from glotta.data import read_lines

if TYPE_CHECKING:
    from glotta.models.translator import Translator

_LINES = 2000


def load_translator(
    names: list[str], threads: int | None, lm: str | None = None, lm_weight: float | None = None
) -> "Translator":
    """One translator, or the ensemble that several names or a language model call for."""
    from glotta.models.loading import load_as

    if len(names) == 1 and lm is None:
        return load_as(names[0], glotta.Translator, threads)
    return glotta.Ensemble(names, lm, threads=threads, **options.given(lm_weight=lm_weight))


def translate(
    models: options.ModelNames,
    texts: options.Texts = None,
    input_path: options.Input = None,
    beam: options.Beam = None,
    alternatives: Annotated[
        int | None, Option(help="Give this many translations, each followed by its score.")
    ] = None,
    batch_size: Annotated[int | None, Option(help="Texts to decode at once.")] = None,
    lm: options.Lm = None,
    lm_weight: options.LmWeight = None,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Translate or pronounce each line."""
    model = load_translator(models, threads, lm, lm_weight)
    search = options.given(beam=beam, batch_size=batch_size)
    count = 1 if alternatives is None else alternatives

    def answer(lines: list[str]) -> None:
        found = model.alternatives(lines, count, **search)
        if as_json:
            nothing = {"text": "", "log_prob": None, "score": None}
            write_json(
                (each[0]._asdict() if each else nothing)
                | ({"alternatives": [h._asdict() for h in each]} if alternatives else {})
                for each in found
            )
        elif alternatives:
            write_lines("\t".join(f"{h.text}\t{h.score:.4f}" for h in each) for each in found)
        else:
            write_lines(each[0].text if each else "" for each in found)

    answer_batches(answer, texts, input_path, encoding, _LINES)


def rescore(
    models: options.ModelNames,
    source: Annotated[Path, Option(help="The source texts, one a line.")],
    nbest: Annotated[
        Path | None, Argument(help="Lines of ID ||| TEXT ||| FEATURES ||| SCORE.")
    ] = None,
    input_path: options.Input = None,
    weight: Annotated[
        float | None, Option(help="The translator's share of the new score.", show_default="0.5")
    ] = None,
    whole_list: Annotated[
        bool, Option("--all", help="Print the whole reranked list, not only each best text.")
    ] = False,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Rerank another system's n-best list, in Moses' format."""
    model = load_translator(models, threads)
    sources = list(read_lines(source, encoding=encoding))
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
