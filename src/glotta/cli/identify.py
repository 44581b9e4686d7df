"""`glotta identify`."""

from typing import Annotated

from typer import Option

from glotta.cli import options
from glotta.cli.answering import Input
from glotta.cli.classify import Explain, label_input


def identify(
    texts: options.Texts = None,
    path: options.Records = None,
    output: options.Answers = None,
    field: options.Field = None,
    format: options.Format = None,
    prefix: options.Prefix = "",
    languages: Annotated[str | None, Option(help="Choose among these only, such as en,es.")] = None,
    top: options.Top = 1,
    explain: Explain = False,
    as_json: options.Json = False,
    model: options.ModelName = "languages",
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Name the language of each text."""
    from glotta.models.classifier.model import Classifier
    from glotta.models.loading import load_as

    given = Input(texts, path, output, field, format, prefix, encoding)
    names = "language", "language_score"
    label_input(load_as(model, Classifier, threads), given, names, languages, top, explain, as_json)
