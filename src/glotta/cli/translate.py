"""`glotta translate`."""

import io
import itertools
import re
import sys
import time
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import glotta
from glotta.cli import options
from glotta.cli.answering import Input, answer_input
from glotta.cli.streams import to_json, write_lines
from glotta.data.lines import suffix_of
from glotta.data.tables import TABLE_SUFFIXES
from glotta.data.writers.api import names_a_table
from glotta.errors import MissingExtraError, OptionError
from glotta.text.display import printable

if TYPE_CHECKING:
    from glotta.models.translator.model import Translator
    from glotta.search.protocol import Hypothesis

_LINES = 2000
_REDRAW_SECONDS, _LOG_SECONDS = 0.5, 5
_FALSE_LINE_ENDS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]|\r(?!\n)")
_FIELD_ENDS = re.compile(f"[\t\n]|{_FALSE_LINE_ENDS.pattern}")

GlossaryFile = Annotated[
    Path | None, Option("--glossary", help="A table of terms, and the translations they must get.")
]
MemoryFile = Annotated[
    Path | None, Option("--memory", help="Known translations: a TMX, PO or XLIFF file, or a table.")
]


def load_translator(
    names: list[str],
    threads: int | None,
    lm: str | None = None,
    lm_weight: float | None = None,
    device: str = "cpu",
) -> Translator:
    """One translator, or the ensemble that several names or a language model call for."""
    from glotta.models.loading import load_as

    members = [load_as(name, glotta.Translator, threads) for name in names]
    if device != "cpu":
        if not find_spec("torch"):
            raise MissingExtraError("Translating on a GPU", "train")
        members = [glotta.on_device(member, device) for member in members]
    if len(members) == 1 and lm is None:
        return members[0]
    return glotta.Ensemble(members, lm, threads=threads, **options.given(lm_weight=lm_weight))


def translate(
    models: options.ModelNames,
    texts: options.Texts = None,
    input_path: Annotated[
        Path | None, Option("--input", "-i", help="A file or a table to translate, or lines.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write the file here.", show_default="standard output"),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            help="text, markdown, html, po, xliff, json, srt or vtt; or csv, tsv or jsonl.",
            show_default="from the file's name",
        ),
    ] = None,
    field: options.Field = None,
    prefix: options.Prefix = "",
    glossary: GlossaryFile = None,
    memory: MemoryFile = None,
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
    device: Annotated[str, Option(help="cpu, or cuda to search on a GPU with torch.")] = "cpu",
) -> None:
    """Translate a file, or translate or pronounce each line."""
    from glotta.documents.formats import format_name, require_plain
    from glotta.documents.paragraphs import lines_and_ends

    name = str(input_path or "")
    table = field or (f".{format}" if format else suffix_of(name)) in TABLE_SUFFIXES
    to_lines = output and not names_a_table(output)
    whole = not table and (format_name(format, name) != "text" or to_lines)
    if whole and (texts or as_json or alternatives is not None):
        raise OptionError(
            "A file is translated whole, from -i or standard input. For text as arguments, --json "
            "or --alternatives, leave -o out and add --format text."
        )
    model = load_translator(models, threads, lm, lm_weight, device)
    terms = model.terms(glossary, memory)._asdict()
    search = options.given(beam=beam, batch_size=batch_size, **terms)
    if whole:
        _translate_file(model, input_path, output, format=format, encoding=encoding, **search)
        return
    count, is_plain = 1 if alternatives is None else alternatives, bool(format or texts or table)

    numbers = itertools.count(1)

    def best(texts: list[str]) -> list[list[Hypothesis]]:
        found = model.alternatives(texts, count, **search)
        for each, number in zip(found, numbers, strict=False):
            if each and each[0].ended == "limit":
                print(
                    f"Warning: answer {number:,} was cut at the limit on length.", file=sys.stderr
                )
        return found

    def lines(texts: list[str]) -> Iterable[str]:
        nonlocal is_plain
        if not is_plain:
            require_plain("\n".join([*texts, ""]), name or "standard input")
            is_plain = True
        # What comes through must not look like the end of a line, or of a field.
        spaced = _FIELD_ENDS if alternatives and not as_json else _FALSE_LINE_ENDS
        found = best([spaced.sub(" ", text) for text in texts])
        if as_json:
            nothing = {"text": "", "log_prob": None, "score": None, "ended": None}
            return (
                to_json(
                    (_described(each[0]) if each else nothing)
                    | ({"alternatives": [*map(_described, each)]} if alternatives else {})
                )
                for each in found
            )
        if alternatives:
            return ("\t".join(f"{h.text}\t{h.score:.4f}" for h in each) for each in found)
        return (each[0].text if each else "" for each in found)

    def paragraphs(texts: list[str]) -> Iterable[str]:
        text = "\n".join(_FALSE_LINE_ENDS.sub(" ", line) for line in texts)
        return lines(lines_and_ends(text, paragraphs=True)[::2] if texts else [])

    def columns(texts: list[str]) -> dict[str, list[str | None]]:
        found = best(texts)
        names = ["translation", *(f"translation_{rank + 1}" for rank in range(1, count))]
        return {
            name: [each[rank].text if each[rank:] else None for each in found]
            for rank, name in enumerate(names)
        }

    given = Input(texts, input_path, output, field, format, prefix, encoding)
    prose = paragraphs if model.codec.of_sentences and not (as_json or alternatives) else None
    answer_input(given, lines, columns, fields=("source",), size=_LINES, running_text=prose)


def _described(hypothesis: Hypothesis) -> dict[str, Any]:
    return hypothesis._asdict() | {"ended": hypothesis.ended}


def _translate_file(
    model: Translator, source: Path | None, output: Path | None, **settings: Any
) -> None:
    content, started, shown = io.BytesIO(), time.monotonic(), 0.0
    on_terminal = sys.stderr.isatty()

    def progress(done: int, total: int) -> None:
        nonlocal shown
        seconds = time.monotonic() - started
        if done < total and seconds > shown + (_REDRAW_SECONDS if on_terminal else _LOG_SECONDS):
            shown, left = seconds, seconds * (total - done) / done
            line = f"Translated {done / total:.0%}, about {left:,.0f} s to go."
            print(
                f"{line:45}\r" if on_terminal else f"{line}\n", end="", file=sys.stderr, flush=True
            )

    report = model.translate_file(source or "-", output or content, progress=progress, **settings)
    if shown and on_terminal:
        print(" " * 45, end="\r", file=sys.stderr)
    if sys.stdout.isatty():
        write_lines(content.getvalue().decode(errors="replace").splitlines())
    else:
        sys.stdout.buffer.write(content.getvalue())
        sys.stdout.flush()
    print(*map(printable, report.lines()), sep="\n", file=sys.stderr)
