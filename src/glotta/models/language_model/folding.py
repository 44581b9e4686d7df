"""Brings text to the form that a language model knows, so that what reads alike scores alike."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from glotta.models.codec import Case, Codec
from glotta.models.language_model.word_list import WordList, capitalised
from glotta.text.tokenizers import MARKS, straight_quotes
from glotta.text.words import UNSPACED

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_SENTENCE_START = re.compile(r"(?:^|[.!?][\"')]* )\W*$")
_CURLY = "’‘“”„"


class LineFolding:
    def __init__(
        self, codec: Codec, allowed: NDArray[np.bool_], words: Callable[[], WordList]
    ) -> None:
        self._codec, self._allowed, self._words = codec, allowed, words

    @cached_property
    def _known(self) -> str:
        """All that the model can write."""
        pieces, tokens = self._codec.target.pieces, np.flatnonzero(self._allowed[MARKS:]) + MARKS
        return b" ".join([pieces[token] for token in tokens.tolist()]).decode(errors="ignore")

    @cached_property
    def case(self) -> Case:
        return "upper" if self._known.isupper() else "lower" if self._known.islower() else "mixed"

    @cached_property
    def unspaced(self) -> bool:
        """Whether much of it is in a script without spaces."""
        return 20 * len(UNSPACED.findall(self._known)) > len(self._known)

    @cached_property
    def _quotes(self) -> dict[int, str]:
        """A model that learnt from curly marks keeps those that it knows."""
        known = "" if self._codec.plain_quotes else self._known
        table = {ord(mark): straight_quotes(mark) for mark in _CURLY if mark not in known}
        return table | ({ord("'"): "’"} if "’" in known and "'" not in known else {})

    def quotes(self, text: str) -> str:
        return text if text.isascii() and "'" not in text else text.translate(self._quotes)

    def __call__(self, line: str) -> str:
        """A visible line, word for word. Two or more words in capitals get their usual case."""
        line = self.quotes(line)
        if self.case != "mixed":
            return line.upper() if self.case == "upper" else line.lower()
        if line.isupper():
            return self.in_usual_case(line)
        words = line.split(" ")
        if sum(map(str.isupper, words)) < 2:
            return line
        done = ""
        for upper, group in groupby(words, str.isupper):
            run = list(group)
            shouted = upper and sum(len(word) > 1 for word in run) > 1
            done += f"{self.in_usual_case(' '.join(run), done) if shouted else ' '.join(run)} "
        return done[:-1]

    def in_usual_case(self, text: str, before: str = "") -> str:
        """A word that the model lacks is taken for a name."""
        words, before = self._words(), before[-20:]
        lacking = str.capitalize if len(words.counts) else str.lower

        def usual(match: re.Match[str]) -> str:
            word = words.usual(match[0]) or lacking(match[0])
            lead = (before + text[max(0, match.start() - 20) : match.start()])[-20:]
            return capitalised(word) if self._capitals and _SENTENCE_START.search(lead) else word

        return _WORD.sub(usual, text)

    @cached_property
    def _capitals(self) -> bool:
        """Whether sentences start with capitals. The Penn Treebank's one capital is N, a number."""
        return sum(map(str.isupper, set(self._known))) > 1
