"""`glotta train translator`, `chatbot` and `lm`, from the options that the library declares."""

from collections.abc import Callable
from dataclasses import Field, fields
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import glotta
from glotta.cli.options import DataFiles
from glotta.training.options import ChatbotOptions, TrainingOptions, TranslatorOptions

_PARSED = bool, bool | None, int | None, float | None  # the library reads the others from text


def _parameter(option: Field[Any]) -> Parameter:
    flags = option.metadata["flags"] or [f"--{option.name.replace('_', '-')}"]
    kind = option.type if option.type in _PARSED else str | None
    return Parameter(
        option.name,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if option.name == "output" else option.default,
        annotation=Annotated[kind, Option(*flags, help=option.metadata["help"])],
    )


def _command(name: str, options: type[TrainingOptions], summary: str) -> Callable[..., None]:
    def command(data: list[Path] | None, **keywords: Any) -> None:
        from glotta.training.allocator import keep_freed_memory

        keep_freed_memory()
        model = getattr(glotta, f"train_{name}")(data or None, **keywords)
        if model.file.record.get("interrupted"):
            raise Exit(130)

    parameters = [
        Parameter("data", Parameter.KEYWORD_ONLY, default=None, annotation=DataFiles),
        *(_parameter(option) for option in fields(options) if option.metadata),
    ]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__name__, command.__doc__ = name, f"{summary} Settings follow from the data and budget."
    return command


translator = _command("translator", TranslatorOptions, "Learn to translate, pronounce or rewrite.")
chatbot = _command("chatbot", ChatbotOptions, "Learn to reply, from conversations or questions.")
lm = _command("lm", TrainingOptions, "Learn to predict the next word, from lines of text.")
