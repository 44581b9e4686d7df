"""Several translators, and perhaps a language model, that search as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glotta.errors import ModelError, OptionError, require_between
from glotta.files import StrPath
from glotta.models.language_model.model import LanguageModel
from glotta.models.loading import load_as
from glotta.models.translator.model import Translator
from glotta.search.average import Average
from glotta.search.fusion import Fusion
from glotta.search.protocol import Decoding
from glotta.search.right_to_left import SHARE

LM_WEIGHT = 0.1


class Ensemble(Translator):
    """A translator that averages its members' probabilities. They must share a vocabulary.

    A language model of the target language, with any vocabulary, adds `lm_weight` times its
    log-probability to that of each hypothesis.
    """

    def __init__(
        self,
        members: Sequence[StrPath | Translator],
        lm: StrPath | LanguageModel | None = None,
        lm_weight: float = LM_WEIGHT,
        threads: int | None = None,
    ) -> None:
        if not members or isinstance(members, str):
            raise OptionError("An ensemble needs a list of one or more translators.")
        require_between("lm weight", lm_weight, 0, 10)
        self.members = [load_as(member, Translator) for member in members]
        super().__init__(self.members[0].file, threads)
        self._output = None  # the members' probabilities are averaged over the whole vocabulary
        self.lm = None if lm is None else load_as(lm, LanguageModel)
        self.lm_weight = lm_weight
        for number, member in enumerate(self.members, 1):
            if member.codec.identity() != self.codec.identity():
                raise ModelError(
                    f"Models 1 and {number} read text differently, so they form no ensemble. "
                    "Train members with --from FIRST --fresh-weights and another --seed."
                )
        self.lexicon = {k: v for member in self.members[::-1] for k, v in member.lexicon.items()}
        self.allowed = np.any([member.allowed for member in self.members], axis=0)

    def _start(self, sources: Sequence[Sequence[int]]) -> Decoding:
        decoding = _average([member._start(sources) for member in self.members])
        if self.lm is None:
            return decoding
        # The language model joins one direction, so it makes up for the other's share.
        weight = self.lm_weight / (1 - SHARE * self._reads_both_ways())
        return Fusion(decoding, len(sources), self.codec.target, self.lm.stepper, weight)

    def _start_right_to_left(self, sources: Sequence[Sequence[int]]) -> Decoding | None:
        backwards = [
            backward
            for member in self.members
            if (backward := member._start_right_to_left(sources))
        ]
        return _average(backwards) if backwards else None

    def _reads_both_ways(self) -> bool:
        return any(member._reads_both_ways() for member in self.members)

    def save(self, path: StrPath) -> None:
        raise ModelError("An ensemble is not one model. Save each of its members.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.members, self.lm, self.lm_weight, self._requested_threads)


def _average(decodings: list[Decoding]) -> Decoding:
    return Average(decodings) if len(decodings) > 1 else decodings[0]
