"""How a network's two sides become tokens. Training and inference share it."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from glotta.models.file import ModelFile
from glotta.text.tokenizers import END, TOKENIZERS, Tokenizer, straight_quotes

Case = Literal["lower", "upper", "mixed", "any"]


@dataclass(frozen=True)
class Codec:
    """The tokenizers, which are one object where the sides share a vocabulary.

    `case` is the letter case of the sources that the network knows: all lower, all upper, mixed
    with hardly a text in capitals, or any. Other input is brought to it. `verbatim` names the
    kinds of parts, such as numbers, that go around the network: see `documents/protect.py`.
    """

    source: Tokenizer
    target: Tokenizer
    case: Case = "any"
    reverse_source: bool = False
    verbatim: tuple[str, ...] = ()
    plain_quotes: bool = False  # sources are read with straight apostrophes and quotation marks

    @property
    def shared(self) -> bool:
        return self.source is self.target

    @property
    def of_sentences(self) -> bool:
        return self.source.subwords and self.target.subwords

    def fold(self, source: str) -> str:
        source = straight_quotes(source) if self.plain_quotes else source
        if self.case == "lower":
            return source.lower()
        if self.case == "upper":
            return source.upper()
        return source.capitalize() if self.case == "mixed" and source.isupper() else source

    def encode_sources(self, sources: list[str]) -> list[list[int]]:
        """Visible texts as the encoder reads them."""
        return [self.finish(tokens) for tokens in self.source.encode([*map(self.fold, sources)])]

    def finish(self, tokens: list[int]) -> list[int]:
        """Source tokens in the encoder's order, with the end mark."""
        return [*(reversed(tokens) if self.reverse_source else tokens), END]

    def encode_targets(self, targets: list[str]) -> list[list[int]]:
        """Normalised texts as the decoder predicts them."""
        return [[*tokens, END] for tokens in self.target.encode(targets)]

    def _sides(self) -> dict[str, Tokenizer]:
        return {"target": self.target} | ({} if self.shared else {"source": self.source})

    def settings(self) -> dict[str, Any]:
        kinds = {side: tokenizer.kind for side, tokenizer in self._sides().items()}
        own = {"case": self.case, "reverse_source": self.reverse_source, "verbatim": self.verbatim}
        return {"tokenizers": kinds, "plain_quotes": self.plain_quotes} | own

    def identity(self) -> object:
        """Equal for codecs that give the same tokens."""
        return self.settings() | {"verbatim": ()}, self.source.content, self.target.content

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"tokenizer.{side}": np.frombuffer(tokenizer.content, np.uint8)
            for side, tokenizer in self._sides().items()
        }

    @classmethod
    def read(cls, file: ModelFile) -> Self:
        sides = {
            side: TOKENIZERS[kind](file.array(f"tokenizer.{side}", np.uint8, None).tobytes())
            for side, kind in file.settings["tokenizers"].items()
        }
        target = sides["target"]
        case, reverse_source = file.settings["case"], file.settings["reverse_source"]
        verbatim = tuple(file.settings.get("verbatim", ()))
        plain_quotes = bool(file.settings.get("plain_quotes"))
        source = sides.get("source", target)
        return cls(source, target, case, reverse_source, verbatim, plain_quotes)
