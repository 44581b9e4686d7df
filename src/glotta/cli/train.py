"""`glotta train translator`, `chatbot` and `lm`, which share nearly all their options."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import glotta
from glotta.cli import options
from glotta.errors import OptionError

Command = Callable[..., None]


def _shape(text: str, *names: str) -> Any:
    return Option(*names, help=text, show_default="chosen from the data")


def _any_network(
    output: options.Output,
    valid: options.Valid = None,
    time: options.Time = None,
    epochs: options.Epochs = None,
    steps: options.Steps = None,
    start_from: options.StartFrom = None,
    fresh_weights: Annotated[
        bool, Option("--fresh-weights", help="Take only the vocabulary and shape of --from.")
    ] = False,
    resume: options.Resume = False,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = None,
    threads: options.Threads = None,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    quiet: options.Quiet = False,
    tokenizer: Annotated[str | None, _shape("subword, word or char.")] = None,
    vocabulary: Annotated[int | None, _shape("The most tokens in a vocabulary.")] = None,
    cell: Annotated[str | None, Option(help="lstm, gru or rnn.", show_default="lstm")] = None,
    width: Annotated[int | None, _shape("Units in a layer.")] = None,
    depth: Annotated[int | None, _shape("Layers in the encoder and in the decoder.")] = None,
    dropout: Annotated[float | None, _shape("The share of units dropped in training.")] = None,
    learning_rate: Annotated[float | None, _shape("The peak learning rate.")] = None,
) -> None:
    """Holds a signature."""


def _encoder(
    bidirectional: Annotated[
        bool | None, Option("--bidirectional/--unidirectional", help="How the source is read.")
    ] = None,
    reverse_source: Annotated[
        bool | None, Option("--reverse-source/--forward-source", help="The source's order.")
    ] = None,
    attention: Annotated[
        bool | None, Option("--attention/--fixed-vector", help="How the decoder sees the source.")
    ] = None,
) -> None:
    """Holds a signature."""


def _with_options_of(*holders: Command) -> Callable[[Command], Command]:
    """Make Typer see the holders' parameters in place of a command's `**shared`."""

    def extend(command: Command) -> Command:
        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for function in (command, *holders)
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind != parameter.VAR_KEYWORD
        ]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


def _required(data: list[Path] | None) -> list[Path]:
    if not data:
        raise OptionError("Give one or more data files to train on.")
    return data


@_with_options_of(_any_network, _encoder)
def translator(
    data: options.DataFiles = None,
    source: options.Source = None,
    target: options.Target = None,
    valid_source: Annotated[Path | None, Option(help="Validation sources, one a line.")] = None,
    valid_target: Annotated[Path | None, Option(help="Validation targets, one a line.")] = None,
    preset: Annotated[str | None, Option(help="sutskever: the system of the 2014 paper.")] = None,
    languages: Annotated[str | None, _shape("The two languages to record, such as en,fr.")] = None,
    **shared: Any,
) -> None:
    """Learn to translate, pronounce or rewrite, from pairs of texts."""
    glotta.train_translator(
        data or None,
        source=source,
        target=target,
        valid_source=valid_source,
        valid_target=valid_target,
        preset=preset,
        languages=languages,
        **shared,
    )


@_with_options_of(_any_network, _encoder)
def chatbot(data: options.DataFiles = None, **shared: Any) -> None:
    """Learn to reply, from conversations or from questions with their answers."""
    glotta.train_chatbot(_required(data), **shared)


@_with_options_of(_any_network)
def lm(data: options.DataFiles = None, **shared: Any) -> None:
    """Learn to predict the next word, from lines of text."""
    glotta.train_lm(_required(data), **shared)
