"""A translator as the pipeline for files wants it."""

import warnings
from typing import TYPE_CHECKING, Any

from glotta.documents.formats import format_name
from glotta.documents.pipeline import Pipeline, Progress

if TYPE_CHECKING:
    from glotta.models.translator.model import Translator


def pipeline_of(model: "Translator", progress: Progress | None = None, **search: Any) -> Pipeline:
    """`search` holds keywords of `alternatives`."""

    def translate(texts: list[str], count: int) -> list[list[str]]:
        found = model.alternatives(texts, count, **search)
        return [[hypothesis.text for hypothesis in each] for each in found]

    return Pipeline(translate, model.languages, progress)


def in_format(model: "Translator", texts: list[str], format: str, **search: Any) -> list[str]:
    results = pipeline_of(model, **search).texts(texts, "The text", format_name(format))
    if failures := [line for _, report in results for line in report.failures()]:
        warnings.warn("\n".join(failures), stacklevel=3)
    return [text for text, _ in results]
