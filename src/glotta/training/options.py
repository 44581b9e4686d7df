"""The options that the three network trainers share, each with its default."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from glotta.data import Data
from glotta.errors import OptionError, listed, require_between
from glotta.files import StrPath
from glotta.models.architecture import Architecture
from glotta.models.base import Model
from glotta.text.tokenizers import TOKENIZERS

# What a model that is trained further cannot change.
SHAPE_OPTIONS = (
    "tokenizer",
    "vocabulary",
    "preset",
    "cell",
    "width",
    "depth",
    "bidirectional",
    "reverse_source",
    "attention",
)


class Keywords(TypedDict, total=False):
    """The fields of `Options`, for type checkers."""

    output: StrPath | None
    valid: Data | None
    columns: str | Sequence[str | int] | None
    encoding: str
    time: str | float | None
    epochs: int | None
    steps: int | None
    start_from: StrPath | Model | None
    fresh_weights: bool
    resume: bool
    seed: int | None
    threads: int | None
    device: str
    quiet: bool
    languages: str | Sequence[str] | None
    tokenizer: str | None
    vocabulary: int | None
    preset: str | None
    cell: str | None
    width: int | None
    depth: int | None
    bidirectional: bool | None
    reverse_source: bool | None
    attention: bool | None
    dropout: float | None
    learning_rate: float | None


@dataclass(frozen=True)
class Options:
    """None leaves a choice to glotta. `docs/training.md` explains each option."""

    output: StrPath | None = None
    valid: Data | None = None
    columns: str | Sequence[str | int] | None = None
    encoding: str = "utf-8"
    time: str | float | None = None
    epochs: int | None = None
    steps: int | None = None
    start_from: StrPath | Model | None = None
    fresh_weights: bool = False
    resume: bool = False
    seed: int | None = None
    threads: int | None = None
    device: str = "auto"
    quiet: bool = False
    languages: str | Sequence[str] | None = None
    tokenizer: str | None = None
    vocabulary: int | None = None
    preset: str | None = None
    cell: str | None = None
    width: int | None = None
    depth: int | None = None
    bidirectional: bool | None = None
    reverse_source: bool | None = None
    attention: bool | None = None
    dropout: float | None = None
    learning_rate: float | None = None

    def __post_init__(self) -> None:
        if self.tokenizer not in (None, *TOKENIZERS):
            raise OptionError(f"tokenizer must be subword, word or char, not {self.tokenizer!r}.")
        if self.preset not in (None, "sutskever"):
            raise OptionError(f"The only preset is sutskever, not {self.preset!r}.")
        if self.resume and self.output is None:
            raise OptionError("To resume, give the output path of the interrupted run.")
        if self.fresh_weights and self.start_from is None:
            raise OptionError("--fresh-weights needs a model to take the shape of: add --from.")
        if self.languages is not None and len([*filter(None, self.language_pair)]) != 2:
            raise OptionError("Give two languages, the source's and the target's, such as en,fr.")
        ranges = {
            "seed": (0, 2**32 - 1),
            "vocabulary": (1, 1_000_000),
            "dropout": (0, 0.9),
            "learning_rate": (1e-9, 100),
        }
        for name, (low, high) in ranges.items():
            if getattr(self, name) is not None:
                require_between(name, getattr(self, name), low, high)
        Architecture(1, **self.given("cell", "width", "depth"))
        if self.start_from is not None and (fixed := self.given(*SHAPE_OPTIONS)):
            raise OptionError(
                f"A model that is trained further keeps its shape: leave out {', '.join(fixed)}."
            )

    @property
    def language_pair(self) -> list[str]:
        return [] if self.languages is None else listed(self.languages)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named options that the user has set."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}
