"""The commands `classify` and `train classifier`."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from glotta.cli import options
from glotta.cli.answering import Input, answer_input
from glotta.cli.streams import to_json
from glotta.errors import OptionError

if TYPE_CHECKING:
    from glotta.models.classifier.model import Classifier

_BATCH_LINES = 20_000
CACHED_LINES = 50_000
_DIGITS = 4

Answer = dict[str, Any]
Explain = Annotated[bool, Option("--explain", help="Add the words that decided each answer.")]


def classify(
    model: options.ModelName,
    texts: options.Texts = None,
    path: options.Records = None,
    output: options.Answers = None,
    field: options.Field = None,
    format: options.Format = None,
    prefix: options.Prefix = "",
    labels: Annotated[str | None, Option(help="Choose among these only, with commas.")] = None,
    top: options.Top = 1,
    threshold: Annotated[
        float | None, Option(help="Give no label that is less likely than this, such as 0.6.")
    ] = None,
    explain: Explain = False,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Give each text a label, or all that hold if the model was taught several a text."""
    from glotta.models.classifier.model import Classifier
    from glotta.models.loading import load_as

    given = Input(texts, path, output, field, format, prefix, encoding)
    classifier = load_as(model, Classifier, threads)
    names = "prediction", "probability"
    label_input(classifier, given, names, labels, top, explain, as_json, threshold)


def label_input(
    classifier: Classifier,
    given: Input,
    names: tuple[str, str],
    labels: str | None,
    top: int,
    explain: bool,
    as_json: bool,
    threshold: float | None = None,
) -> None:
    """Answer each text. In a table, `names` are the columns of the label and its probability."""
    least = threshold or 0
    classifier.classify([], top=top, labels=labels, threshold=least)  # refuses bad options early
    tagging = bool(classifier.tagging) and top == 1
    objects = partial(_objects, classifier, labels=labels, top=top, threshold=threshold)
    show = to_json if as_json else _line

    # Few lines are distinct, and formatting each anew would take longer than classifying.
    @lru_cache(CACHED_LINES)
    def best_line(label: str, share: int) -> str:
        if as_json:
            return to_json(_answer(classifier, label, share / 10**_DIGITS))
        return label and _field(label, share / 10**_DIGITS)

    def lines(texts: list[str]) -> Iterable[str]:
        if top > 1 or explain or tagging:
            return map(show, objects(texts, explain))
        found = classifier.classify(texts, labels=labels, threshold=least)
        shares = (found.probabilities.astype(float) * 10**_DIGITS).round().astype(int)
        return map(best_line, found.labels, shares.tolist(), strict=True)

    def columns(texts: list[str]) -> dict[str, list[Any]]:
        found = classifier.classify(texts, labels=labels, threshold=least)
        shares = found.probabilities.astype(float).round(_DIGITS).tolist()
        table: dict[str, list[Any]] = {names[0]: found.labels, names[1]: shares}
        answers = [*objects(texts, explain)] if top > 1 or explain or tagging else []
        for name, key in zip(names, ("label", "probability"), strict=True) if tagging else ():
            table[name] = [[tag[key] for tag in each["tags"]] for each in answers]
        for rank in range(1, min(top, len(classifier.labels))):
            for name, key in zip(names, ("label", "probability"), strict=True):
                ranked = (each["top"][rank:] for each in answers)
                table[f"{name}_{rank + 1}"] = [rest[0][key] if rest else None for rest in ranked]
        return table | ({"words": [each["words"] for each in answers]} if explain else {})

    answer_input(given, lines, columns, size=_BATCH_LINES, forked=classifier)


def train_classifier(
    output: options.Output,
    data: options.DataFiles = None,
    features: Annotated[
        str | None,
        Option(
            help="all: words, word pairs, character n-grams and word vectors. words: words alone. "
            "spelling: for naming languages.",
            show_default="all",
        ),
    ] = None,
    label_separator: Annotated[
        str | None, Option(help="What stands between a text's labels, such as a comma.")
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
        label_separator=label_separator,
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


def _answer(model: Classifier, label: str, probability: float) -> Answer:
    name = {"name": model.names.get(label, label)} if model.names else {}
    return {"label": label, "probability": round(probability, _DIGITS)} | name


def _objects(
    model: Classifier,
    texts: list[str],
    explain: bool,
    *,
    labels: str | None,
    top: int,
    threshold: float | None,
) -> Iterator[Answer]:
    reasons = model.explain(texts, labels=labels) if explain else []
    if model.tagging and top == 1:
        key, found = "tags", model.tags(texts, labels=labels, threshold=threshold)
    else:
        key, found = "top", model.classify(texts, top=top, labels=labels, threshold=threshold or 0)
    for number, ranked in enumerate(found):
        answers = [_answer(model, *each) for each in ranked]
        result = answers[0] if answers else _answer(model, "", 0.0)
        if top > 1 or key == "tags":
            result = result | {key: answers}
        if explain:
            result["words"] = [{"word": w, "weight": round(n, 2)} for w, n in reasons[number]]
        yield result


def _field(label: str, probability: float) -> str:
    return f"{label}\t{probability:.{_DIGITS}f}"


def _line(result: Answer) -> str:
    if not result["label"]:
        return ""
    answers = result.get("top") or result.get("tags") or [result]
    fields = [_field(answer["label"], answer["probability"]) for answer in answers]
    if "words" in result:
        fields.append(" ".join(f"{w['word']}:{w['weight']:+.2f}" for w in result["words"]))
    return "\t".join(fields)
