"""A translator as the pipeline for files wants it."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from glotta.documents.formats import format_name
from glotta.documents.memory import Memory, key_of_source
from glotta.documents.pipeline import Pipeline, Progress, Translate

if TYPE_CHECKING:
    from glotta.models.translator.model import Translator


def pipeline_of(
    model: Translator,
    progress: Progress | None = None,
    memory: Memory | None = None,
    **search: Any,
) -> Pipeline:
    """`search` holds keywords of `alternatives`."""

    def translate(memory: Memory | None, texts: list[str], count: int) -> list[list[str]]:
        found = model.alternatives(texts, count, memory=memory, **search)
        if memory and count > 1:  # a second try, and the memory may have been what failed
            more = model.alternatives(texts, count, **search)
            found = [first + second for first, second in zip(found, more, strict=True)]
        return [[each.text for each in own if each.ended != "limit"] for own in found]

    def remembering(pairs: Mapping[str, str]) -> Translate:
        both = Memory({})
        both.entries = given | {key_of_source(key): text.strip() for key, text in pairs.items()}
        return partial(translate, both)

    given = memory.entries if memory else {}
    first_try, of_sentences = partial(translate, memory), model.codec.of_sentences
    return Pipeline(first_try, model.languages, progress, given, remembering, of_sentences)


def in_format(model: Translator, texts: list[str], format: str, **search: Any) -> list[str]:
    results = pipeline_of(model, **search).texts(texts, "The text", format_name(format))
    if failures := [line for _, report in results for line in report.failures()]:
        warnings.warn("\n".join(failures), stacklevel=3)
    return [text for text, _ in results]
