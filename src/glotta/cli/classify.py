"""The commands `classify` and `train classifier`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from glotta.cli import options
from glotta.cli.streams import answer_batches, to_json, write_lines
from glotta.errors import OptionError

if TYPE_CHECKING:
    from glotta.models.classifier.model import Classifier

_BATCH_LINES = 20_000
_CACHED_LINES = 50_000
_DIGITS = 4

Answer = dict[str, Any]
Explain = Annotated[bool, Option("--explain", help="Add the words that decided each answer.")]


def classify(
    model: options.ModelName,
    texts: options.Texts = None,
    path: options.Input = None,
    labels: Annotated[str | None, Option(help="Choose among these only, with commas.")] = None,
    top: options.Top = 1,
    explain: Explain = False,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Give each text a label."""
    from glotta.models.classifier.model import Classifier
    from glotta.models.loading import load_as

    classifier = load_as(model, Classifier, threads)
    classifier.classify([], top=top, labels=labels)  # refuses bad options before any input is read
    show = to_json if as_json else _line
    # Few lines are distinct, and formatting each anew would take longer than classifying.
    best_line = lru_cache(_CACHED_LINES)(
        lambda label, share: show(_answer(classifier, label, share / 10**_DIGITS))
    )

    def answer(lines: list[str]) -> None:
        if top > 1 or explain:
            write_lines(map(show, _objects(classifier, lines, labels, top, explain)))
        else:
            found = classifier.classify(lines, labels=labels)
            shares = (found.probabilities.astype(float) * 10**_DIGITS).round().astype(int)
            write_lines(map(best_line, found.labels, shares.tolist()))

    answer_batches(answer, texts, path, encoding, _BATCH_LINES)


def train_classifier(
    output: options.Output,
    data: options.DataFiles = None,
    features: Annotated[
        str | None,
        Option(
            help="all: words, word pairs and character n-grams. words: word counts alone. "
            "spelling: for naming languages.",
            show_default="all",
        ),
    ] = None,
    valid: options.Valid = None,
    time: options.Time = None,
    epochs: options.Epochs = None,
    steps: options.Steps = None,
    start_from: options.StartFrom = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = None,
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Train a classifier on labelled texts: label, then text."""
    from glotta.training.classifier.api import train_classifier as train

    if not data:
        raise OptionError("Name a file of labelled texts, or - for standard input.")
    model = train(
        data,
        features=features,
        valid=valid,
        time=time,
        epochs=epochs,
        steps=steps,
        start_from=start_from,
        output=output,
        seed=seed,
        threads=threads,
        columns=columns,
        encoding=encoding,
        quiet=quiet,
    )
    if model.file.record.get("interrupted"):
        raise Exit(130)


def _answer(model: "Classifier", label: str, probability: float) -> Answer:
    name = {"name": model.names.get(label, label)} if model.names else {}
    return {"label": label, "probability": round(probability, _DIGITS)} | name


def _objects(
    model: "Classifier", texts: list[str], labels: str | None, top: int, explain: bool
) -> Iterator[Answer]:
    reasons = model.explain(texts, labels=labels) if explain else []
    for number, ranked in enumerate(model.classify(texts, top=top, labels=labels)):
        answers = [_answer(model, *each) for each in ranked]
        result = answers[0] | {"top": answers} if top > 1 else answers[0]
        if explain:
            result["words"] = [{"word": w, "weight": round(n, 2)} for w, n in reasons[number]]
        yield result


def _line(result: Answer) -> str:
    if not result["label"]:
        return ""
    fields = [f"{a['label']}\t{a['probability']:.{_DIGITS}f}" for a in result.get("top", [result])]
    if "words" in result:
        fields.append(" ".join(f"{w['word']}:{w['weight']:+.2f}" for w in result["words"]))
    return "\t".join(fields)
