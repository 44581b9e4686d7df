"""The options of the three network trainers. Python's signatures and the commands' come from here.

None leaves a choice to glotta. `docs/training.md` explains each option.
"""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

from glotta.data import Data
from glotta.errors import OptionError, listed, require_between
from glotta.files import StrPath
from glotta.models.architecture import Architecture

if TYPE_CHECKING:  # it imports NumPy, for which `glotta --help` should not wait
    from glotta.models.base import Model

# What a model that is trained further cannot change.
_SHAPE = (
    "tokenizer vocabulary preset cell width depth encoder_depth bidirectional reverse_source "
    "attention"
)
_RANGES = {
    "seed": (0, 2**32 - 1),
    "vocabulary": (1, 1_000_000),
    "encoder_depth": (1, 32),
    "dropout": (0, 0.9),
    "learning_rate": (1e-9, 100),
}


def _option(text: str, *flags: str, default: Any = None) -> Any:
    """A field with its help, and the command's flags where they do not follow from its name."""
    return field(default=default, metadata={"help": text, "flags": flags})


@dataclass(frozen=True)
class TrainingOptions:
    """A language model's options, which the other networks have too."""

    data: Data | None = None
    _: KW_ONLY
    output: StrPath | None = _option("Where to write the model.", "--output", "-o")
    valid: Data | None = _option("Validation data. Without it, a part of the data is held out.")
    time: str | float | None = _option("Time for the whole command, such as 90s, 5m or 2h.")
    epochs: int | None = _option("Stop after this many passes over the data.")
    steps: int | None = _option("Stop after this many updates.")
    # Quoted, because `inspect.signature` would look for a name that is not imported.
    start_from: "StrPath | Model | None" = _option("Train this model further.", "--from")  # noqa: UP037
    fresh_weights: bool = _option("Take only the vocabulary and shape of --from.", default=False)
    resume: bool = _option("Continue the interrupted run with this output.", default=False)
    columns: str | Sequence[str | int] | None = _option(
        "The columns to use, by header name or number, such as en,fr or 2,3."
    )
    encoding: str = _option("The encoding of the input, such as cp1252 or utf-16.", default="utf-8")
    seed: int | None = _option("Makes the run repeatable.")
    threads: int | None = _option("Threads to use, if not all cores.")
    device: str = _option("auto, cpu or cuda.", default="auto")
    quiet: bool = _option("Show no progress.", "--quiet", "-q", default=False)
    tokenizer: str | None = _option("subword, word or char; for a translator, also marked.")
    vocabulary: int | None = _option("The most tokens in a vocabulary.")
    cell: str | None = _option("lstm, gru or rnn.")
    width: int | None = _option("Units in a layer.")
    depth: int | None = _option("Layers in the encoder and in the decoder.")
    dropout: float | None = _option("The share of units dropped in training.")
    learning_rate: float | None = _option("The peak learning rate.")

    def __post_init__(self) -> None:
        if self.tokenizer not in (None, *self._tokenizers()):
            names = " or ".join(", ".join(self._tokenizers()).rsplit(", ", 1))
            raise OptionError(f"tokenizer must be {names}, not {self.tokenizer!r}.")
        if self.resume and self.output is None:
            raise OptionError("To resume, give the output path of the interrupted run.")
        if self.fresh_weights and self.start_from is None:
            raise OptionError("--fresh-weights needs a model to take the shape of: add --from.")
        for name, value in self.given(*_RANGES).items():
            require_between(name, value, *_RANGES[name])
        Architecture(1, **self.given("cell", "width", "depth"))
        if self.start_from is not None and (fixed := self.given(*_SHAPE.split())):
            raise OptionError(
                f"A model that is trained further keeps its shape: leave out {', '.join(fixed)}."
            )

    def _tokenizers(self) -> tuple[str, ...]:
        return "subword", "word", "char"

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named options that the user has set."""
        return {name: value for name in names if (value := getattr(self, name, None)) is not None}


@dataclass(frozen=True, kw_only=True)
class Seq2SeqOptions(TrainingOptions):
    encoder_depth: int | None = _option("Layers in the encoder, if not --depth.")
    bidirectional: bool | None = _option(
        "How the source is read.", "--bidirectional/--unidirectional"
    )
    reverse_source: bool | None = _option(
        "The source's order.", "--reverse-source/--forward-source"
    )
    attention: bool | None = _option(
        "How the decoder sees the source.", "--attention/--fixed-vector"
    )


@dataclass(frozen=True, kw_only=True)
class ChatbotOptions(Seq2SeqOptions):
    fallback: str | None = _option("What a bot of taught answers says where none of them fits.")


@dataclass(frozen=True, kw_only=True)
class TranslatorOptions(Seq2SeqOptions):
    source: StrPath | None = _option("Source texts, one a line.")
    target: StrPath | None = _option("Target texts, aligned with --source by line.")
    valid_source: StrPath | None = _option("Validation sources, one a line.")
    valid_target: StrPath | None = _option("Validation targets, one a line.")
    weights: str | Sequence[float] | None = _option(
        "How often an epoch reads each data file, such as 0.5,1,3."
    )
    languages: str | Sequence[str] | None = _option("The two languages to record, such as en,fr.")
    preset: str | None = _option("sutskever: the system of the 2014 paper.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.preset not in (None, "sutskever"):
            raise OptionError(f"The only preset is sutskever, not {self.preset!r}.")
        if self.languages is not None and len([*filter(None, self.language_pair)]) != 2:
            raise OptionError("Give two languages, the source's and the target's, such as en,fr.")

    def _tokenizers(self) -> tuple[str, ...]:
        return "marked", *super()._tokenizers()

    @property
    def language_pair(self) -> list[str]:
        return [] if self.languages is None else listed(self.languages)

    def weighted_data(self) -> list[tuple[Data | None, float]]:
        """Each data file with its weight, or else all the data as one part."""
        if self.weights is None:
            return [(self.data, 1.0)]
        parts = self.data if isinstance(self.data, list | tuple) else [self.data]
        try:
            weights = [*map(float, listed(self.weights))]
        except ValueError:
            weights = [math.nan]
        if len(weights) != len(parts) or not all(0 < weight <= 1000 for weight in weights):
            raise OptionError(
                f"--weights needs a number above 0 and at most 1,000 for each data file, "
                f"of which there are {len(parts)}."
            )
        return [*zip(parts, weights, strict=True)]
