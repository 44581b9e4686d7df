"""The checks that ask a network. Each compares an entry with a spoilt form of itself.

A rare but sound sentence is improbable too, so probability alone would drop it. What marks noise
is that spoiling it further costs little.
"""

import re

import numpy as np
from numpy.typing import NDArray

from glotta.cleaning.rules import Flags, Sides
from glotta.models.language_model.model import LanguageModel
from glotta.models.translator.model import Translator

Doubles = NDArray[np.float64]

_JUDGED_BYTES = 1000  # of a text; so it is within every model's limit
_PASSAGE = re.compile(r"\S.{0,249}(?!\S)|\S{1,250}", re.DOTALL)
_PASSAGES = 40
_LEAST_WORDS = 4
_SAMPLE = 200
_STRANGERS = 64


def _start(text: str) -> str:
    return text.encode()[:_JUDGED_BYTES].decode(errors="ignore")


def _passages(text: str) -> list[str]:
    """Parts that a model can score, evenly spread over all of a text."""
    found = [text] if len(text.encode()) <= _JUDGED_BYTES else _PASSAGE.findall(text)
    return found[:: len(found) // _PASSAGES + 1]


def _scrambled(words: list[str]) -> str:
    """The first and last word stay, since a capital and a full stop would give any line away."""
    return " ".join([words[0], *words[-2:0:-1], words[-1]])


class Garbled:
    """Text whose words do no better in their order than backwards, or that is no text at all."""

    reason = "garbled"

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._side: int | None = None
        self._least_gain: float | None = None
        self._most_loss = 0.0

    def _losses(self, texts: list[str]) -> tuple[Doubles, Doubles]:
        """Each text's loss, and the bytes that it is spread over."""
        losses = -np.array(self._model.score(texts))
        return losses, np.array([len(text.encode()) + 10.0 for text in texts])

    def __call__(self, sides: Sides) -> Flags:
        if self._side is None:  # the one in the model's language
            samples = [[*map(_start, side[:_SAMPLE])] for side in sides]
            self._side = int(
                np.argmin([np.median(np.divide(*self._losses(each))) for each in samples])
            )
        passages = [_passages(text) for text in sides[self._side]]
        owners = np.repeat(np.arange(len(passages)), [*map(len, passages)])
        texts = [passage for each in passages for passage in each]
        losses, sizes = self._losses(texts)
        byte_losses = np.bincount(owners, losses) / np.bincount(owners, sizes)
        words = [text.split() for text in texts]
        wordy = [index for index, each in enumerate(words) if len(each) >= _LEAST_WORDS]
        spoilt = self._losses([_scrambled(words[index]) for index in wordy])[0]
        gaps = np.bincount(owners[wordy], [len(words[index]) - 1 for index in wordy])
        long = np.flatnonzero(gaps).tolist()
        gains = np.bincount(owners[wordy], spoilt - losses[wordy])[long] / gaps[long]
        if self._least_gain is None:
            self._least_gain = 0.3 * float(np.median(gains)) if long else 0.0
            self._most_loss = max(3.5, 2 * float(np.median(byte_losses)))
        flags = byte_losses > self._most_loss
        flags[long] |= gains < self._least_gain
        return flags


class Misaligned:
    """Pairs whose target is hardly likelier given its source than given another pair's."""

    reason = "misaligned"

    def __init__(self, model: Translator) -> None:
        self._model = model
        self._strangers: list[str] = []  # sources, by length
        self._least_gain: float | None = None

    def __call__(self, sides: Sides) -> Flags:
        sources, targets = ([*map(_start, side)] for side in sides)
        if not self._strangers:
            self._strangers = sorted(sources[:: len(sources) // _STRANGERS + 1], key=len)
        strangers = self._strangers
        places = np.searchsorted([*map(len, strangers)], [*map(len, sources)]).tolist()
        others = [
            next((s for s in strangers[place:] + strangers[::-1] if s != source), "")
            for place, source in zip(places, sources, strict=True)
        ]
        own, other = (np.array(self._model.score(each, targets)) for each in (sources, others))
        gains: Doubles = (own - other) / [len(target.encode()) + 1 for target in targets]
        if self._least_gain is None:
            self._least_gain = 0.35 * float(np.median(gains))
        return gains < self._least_gain
