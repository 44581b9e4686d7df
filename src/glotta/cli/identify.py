"""`glotta identify`."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from glotta.cli import options
from glotta.cli.answering import Input, answer_input
from glotta.cli.classify import CACHED_LINES, Explain, label_input
from glotta.cli.streams import to_json
from glotta.errors import OptionError

if TYPE_CHECKING:
    from glotta.models.classifier.identifier import Identifier, Span

_DIGITS = 4
_BATCH_LINES = 20_000
_COLUMNS = "language", "language_score"


def identify(
    texts: options.Texts = None,
    path: options.Records = None,
    output: options.Answers = None,
    field: options.Field = None,
    format: options.Format = None,
    prefix: options.Prefix = "",
    languages: Annotated[str | None, Option(help="Choose among these only, such as en,es.")] = None,
    spans: Annotated[bool, Option("--spans", help="Give each stretch of one language.")] = False,
    top: options.Top = 1,
    explain: Explain = False,
    as_json: options.Json = False,
    model: options.ModelName = "languages",
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Name the language of each text."""
    from glotta.models.classifier.identifier import Identifier
    from glotta.models.classifier.model import Classifier
    from glotta.models.loading import load_as

    given = Input(texts, path, output, field, format, prefix, encoding)
    loaded = load_as(model, Classifier, threads)
    if isinstance(loaded, Identifier) and (spans or as_json):
        _in_detail(loaded, given, languages, spans, top, explain, as_json)
    elif spans:
        raise OptionError(f"--spans needs a model with spelling features, which {model} lacks.")
    else:
        label_input(loaded, given, _COLUMNS, languages, top, explain, as_json)


def _in_detail(
    model: Identifier,
    given: Input,
    languages: str | None,
    spans: bool,
    top: int,
    explain: bool,
    as_json: bool,
) -> None:
    """Answer with scripts, shares or spans."""
    model.classify([], top=top, labels=languages)  # refuses bad options before any input is read
    if not as_json and (top > 1 or explain):
        raise OptionError("Add --json to have --spans together with --top or --explain.")
    objects = partial(_objects, model, languages, spans, top, explain)

    # Few lines are distinct, and making each anew would take four times as long as finding it.
    @lru_cache(CACHED_LINES)
    def sole_line(label: str, script: str, chance: float, whole: str) -> str:
        return to_json(_described(model, label, script, chance) | {"shares": {whole: 1.0}})

    def best_lines(texts: list[str]) -> list[str]:
        best: Any = model.classify(texts, labels=languages)
        chances = best.probabilities.astype(float).round(_DIGITS).tolist()
        return [
            sole_line(label, script, chance, found[0].label)
            if len(found) == 1
            else to_json(_described(model, label, script, chance) | {"shares": _shares(found)})
            for label, script, chance, found in zip(
                best.labels,
                best.scripts,
                chances,
                model.spans(texts, labels=languages),
                strict=True,
            )
        ]

    def lines(texts: list[str]) -> list[str]:
        if as_json:
            return (
                [*map(to_json, objects(texts))]
                if spans or top > 1 or explain
                else best_lines(texts)
            )
        return ["\t".join(map(_span_line, found)) for found in model.spans(texts, labels=languages)]

    def columns(texts: list[str]) -> dict[str, list[Any]]:
        answers = objects(texts)
        names = dict(zip(("label", "probability"), _COLUMNS, strict=True))
        wanted = {"script": True, "top": top > 1, "words": explain, "spans": spans}
        names |= {key: f"language_{key}" for key in wanted if wanted[key]}
        return {name: [answer[key] for answer in answers] for key, name in names.items()}

    answer_input(given, lines, columns, size=_BATCH_LINES, forked=model)


def _span_line(span: Span) -> str:
    return f"{span.start} {span.end} {span.label} {span.probability:.{_DIGITS}f}"


def _described(model: Identifier, label: str, script: str, chance: float) -> dict[str, Any]:
    name = {"name": model.names.get(label, label)} if model.names else {}
    return {"label": label, "probability": round(chance, _DIGITS), **name, "script": script}


def _shares(spans: list[Span]) -> dict[str, float]:
    from glotta.models.classifier.identifier import language_shares

    return {label: round(share, _DIGITS) for label, share in language_shares(spans).items()}


def _objects(
    model: Identifier,
    languages: str | None,
    spans: bool,
    top: int,
    explain: bool,
    texts: list[str],
) -> list[dict[str, Any]]:
    def described(found: Any) -> dict[str, Any]:
        return _described(model, found.label, found.script, found.probability)

    answers = [*map(described, model.classify(texts, labels=languages))]
    for answer, text, found in zip(
        answers, texts, model.spans(texts, labels=languages), strict=True
    ):
        answer["shares"] = _shares(found)
        if spans:
            answer["spans"] = [
                {"start": s.start, "end": s.end, **described(s), "text": text[s.start : s.end]}
                for s in found
            ]
    if top > 1:
        for answer, ranked in zip(
            answers, model.classify(texts, top=top, labels=languages), strict=True
        ):
            answer["top"] = [*map(described, ranked)]
    if explain:
        for answer, words in zip(answers, model.explain(texts, labels=languages), strict=True):
            answer["words"] = [{"word": word, "weight": round(nats, 2)} for word, nats in words]
    return answers
