"""The commands `identify`, `classify` and `train classifier`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from glotta.cli import options
from glotta.cli.streams import input_batches, write_json, write_lines
from glotta.errors import OptionError

if TYPE_CHECKING:
    from glotta.models.classifier.model import Classifier

_BATCH_LINES = 20_000
_DIGITS = 4

Explain = Annotated[bool, Option("--explain", help="Add the words that decided each answer.")]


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

    batches = input_batches(texts, path, encoding, _BATCH_LINES)
    classifier = load_as(model, Classifier, threads)
    classifier.classify([], top=top, labels=labels)  # refuses bad options before any input is read
    for batch in batches:
        if as_json:
            write_json(_objects(classifier, batch, labels, top, explain))
        elif top > 1 or explain:
            write_lines(map(_line, _objects(classifier, batch, labels, top, explain)))
        else:
            write_lines(_best_lines(classifier, batch, labels))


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
    train(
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


def _best_lines(model: "Classifier", texts: list[str], labels: str | None) -> list[str]:
    """The lines of `_line` for one answer each. Formatting numbers one by one would take longer."""
    import numpy as np

    answers = model.classify(texts, labels=labels)
    rounded = np.rint(answers.probabilities.astype(float) * 10**_DIGITS).astype(int)
    fields = np.empty(10**_DIGITS + 1, object)
    for value in np.flatnonzero(np.bincount(rounded)).tolist():
        fields[value] = f"\t{value / 10**_DIGITS:.{_DIGITS}f}"
    rows = zip(answers.labels, fields[rounded].tolist(), strict=True)
    return [label and label + field for label, field in rows]


def _objects(
    model: "Classifier", texts: list[str], labels: str | None, top: int, explain: bool
) -> Iterator[dict[str, Any]]:
    reasons = model.explain(texts, labels=labels) if explain else []
    for number, ranked in enumerate(model.classify(texts, top=top, labels=labels)):
        answers: list[dict[str, Any]] = [
            {"label": label, "probability": round(probability, _DIGITS)}
            for label, probability in ranked
        ]
        for answer in answers if model.names else ():
            answer["name"] = model.names.get(answer["label"], answer["label"])
        result = answers[0] | {"top": answers} if top > 1 else answers[0]
        if explain:
            result["words"] = [{"word": w, "weight": round(n, 2)} for w, n in reasons[number]]
        yield result


def _line(result: dict[str, Any]) -> str:
    if not result["label"]:
        return ""
    fields = [f"{a['label']}\t{a['probability']:.{_DIGITS}f}" for a in result.get("top", [result])]
    if "words" in result:
        fields.append(" ".join(f"{w['word']}:{w['weight']:+.2f}" for w in result["words"]))
    return "\t".join(fields)
