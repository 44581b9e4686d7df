"""`glotta suggest`, `glotta generate` and `glotta score`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import glotta
from glotta.cli import options
from glotta.cli.answering import Input, answer_input
from glotta.cli.streams import answer_batches, to_json, write_json, write_lines, write_text
from glotta.cli.translate import load_translator
from glotta.data import read_lines
from glotta.data.schema import PAIR, TEXT
from glotta.errors import ItemError, ModelError

if TYPE_CHECKING:
    from glotta.models.language_model.candidates import Suggestion
    from glotta.models.language_model.model import LanguageModel
    from glotta.models.translator.model import Translator

_LINES = 2000


def _load(name: str, threads: int | None = None) -> LanguageModel:
    from glotta.models.loading import load_as

    return load_as(name, glotta.LanguageModel, threads)


def _described(suggestion: Suggestion) -> dict[str, Any]:
    return suggestion._asdict() | {
        "replaces": suggestion.replaces,
        "corrected": suggestion.corrected,
    }


def suggest(
    model: options.ModelName,
    texts: options.Texts = None,
    input_path: options.Input = None,
    top: options.Top = 3,
    words: Annotated[
        Path | None, Option(help="A file of your own words, such as names, to offer too.")
    ] = None,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Suggest the next word after a final space, or else what the last word may be."""
    lm = _load(model, threads)
    own = tuple(read_lines(words, encoding=encoding)) if words else ()

    def answer(lines: list[str]) -> None:
        found = lm.suggest(lines, top, words=own)
        found = [each if line else [] for line, each in zip(lines, found, strict=True)]
        if as_json:
            write_json({"suggestions": [*map(_described, each)]} for each in found)
        else:
            write_lines("\t".join(f"{s.word}\t{s.probability:.4f}" for s in each) for each in found)

    answer_batches(answer, texts, input_path, encoding, _LINES)


def generate(
    model: options.ModelName,
    texts: options.Texts = None,
    input_path: options.Input = None,
    seed: options.Seed = None,
    temperature: Annotated[
        float | None, Option(help="Lower is safer, and 0 takes the likeliest.", show_default="1")
    ] = None,
    top_p: Annotated[
        float | None, Option(help="Draw from this share of the probability.", show_default="0.9")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(help="Stop after this many tokens.", show_default="200")
    ] = None,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Continue each prompt to the end of its line. With no prompt, write a line afresh."""
    lm = _load(model, threads)
    sampling = options.given(seed=seed, temperature=temperature, top_p=top_p, max_tokens=max_tokens)

    def write(prompt: str, pieces: Iterable[str]) -> None:
        if as_json:
            write_json([{"prompt": prompt, "text": "".join(pieces)}])
            return
        for piece in pieces:
            write_text(piece)
        write_lines([""])

    def answer(prompts: list[str]) -> None:
        if len(prompts) == 1:  # it is shown as it is drawn
            found: list[Iterable[str]] = [lm.stream(prompts[0], **sampling)]
        else:
            found = [[text] for text in lm.generate(prompts, **sampling)]
        for prompt, pieces in zip(prompts, found, strict=True):
            write(prompt, pieces if texts or prompt.strip() else ())

    idle = not (texts or input_path) and sys.stdin.isatty()
    if idle or not answer_batches(answer, texts, input_path, encoding, _LINES):
        write("", lm.stream("", **sampling))


def score(
    models: options.ModelNames,
    texts: options.Texts = None,
    input_path: options.Records = None,
    output: options.Answers = None,
    field: options.Field = None,
    format: options.Format = None,
    prefix: options.Prefix = "",
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Print natural-log probabilities, which fall with length.

    A language model scores each line, and adds its perplexity. A translator scores lines of
    source TAB target, or two columns of a table.
    """
    model = glotta.load(models[0], threads=threads)
    if len(models) > 1:
        model = load_translator(models, threads)
    if model.kind not in ("language model", "translator"):
        raise ModelError(f"{models[0]} is a {model.kind}. Give a language model or a translator.")

    pairs = model.kind == "translator"

    def scores(*sides: list[str], by_word: bool = False) -> list[dict[str, Any]]:
        found = _score_pairs(model, *sides) if pairs else _score_lines(model, sides[0], by_word)
        return [
            result if "".join(texts).strip() else dict.fromkeys(result)
            for result, *texts in zip(found, *sides, strict=True)
        ]

    def lines(*sides: list[str]) -> Iterable[str]:
        if as_json:
            return map(to_json, scores(*sides, by_word=True))
        return (
            "\t".join(f"{value:.4f}" for value in found.values() if value is not None)
            for found in scores(*sides)
        )

    def columns(*sides: list[str]) -> dict[str, list[Any]]:
        found = scores(*sides)
        names = ["log_prob"] if pairs else ["log_prob", "perplexity"]
        return {name: [each[name] and round(each[name], 4) for each in found] for name in names}

    given = Input(texts, input_path, output, field, format, prefix, encoding)
    answer_input(given, lines, columns, fields=PAIR if pairs else TEXT)


def _score_pairs(
    model: Translator, sources: list[str], targets: list[str] | None = None
) -> list[dict[str, Any]]:
    """Without `targets`, each of `sources` is a line that holds both."""
    if targets is None:
        pairs = [line.split("\t") if line.strip() else ["", ""] for line in sources]
        for index, pair in enumerate(pairs):
            if len(pair) != 2:
                raise ItemError(index, "is not a source, one TAB and a target.")
        sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return [{"log_prob": log_prob} for log_prob in model.score(sources, targets)]


def _score_lines(lm: LanguageModel, lines: list[str], by_word: bool) -> list[dict[str, Any]]:
    from glotta.models.language_model.model import count_predictions, perplexity_of
    from glotta.text.tokenizers import normalise

    details = lm.word_scores(lines) if by_word else []
    totals = [sum(word.log_prob for word in words) for words in details] or lm.score(lines)
    results: list[dict[str, Any]] = [
        {"log_prob": total, "perplexity": perplexity_of(total, count_predictions(normalise(line)))}
        for line, total in zip(lines, totals, strict=True)
    ]
    for result, words in zip(results, details, strict=False):
        result["unknown_words"] = sum(word.unknown for word in words)
        result["words"] = [word._asdict() for word in words]
    return results
