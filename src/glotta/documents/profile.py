"""What a translator of sentences knows about its training text, and so how it reads a document."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glotta.documents.loops import seems_to_loop
from glotta.documents.protect import KINDS
from glotta.text.capitals import usual_forms
from glotta.text.sentences import sentence_ends

_LOOKED_AT = 2000  # pairs
SENTENCE_LIMITS = 120, 500  # the range of a sentence's limit, in characters
_PARAGRAPHS = 0.2  # the share of sources with several sentences that makes those the unit
_REPETITIVE = 0.03  # the share of targets that seem to loop, above which looping is right
_RARE = 1e-6  # the share of the text below which a character is not learnt
_PLAIN = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "‑": "-", "…": "..."}


@dataclass(frozen=True)
class DocumentProfile:
    """The defaults suit a file that records no profile."""

    language: str = "en"  # whose rules find the ends of sentences
    longest: int = 400  # characters that it reads at once
    splits: bool = True  # it learnt from single sentences
    repeats: bool = False  # its targets rightly repeat themselves
    alphabet: str = ""  # of the sources; empty if not known
    words: bytes = b""  # of the sources, each in its usual case, with spaces between
    kinds: tuple[str, ...] = KINDS  # of the parts that come through unchanged
    placeholders: str = ""  # that it has learnt to put out
    keeps_case: bool = True  # capitals in its sources and targets are style, not content
    subwords: Callable[[str], int] | None = None  # counts a word's; None: no truecasing
    takes_hints: bool = False  # it has learnt to use a term's translation that its source shows

    @classmethod
    def learn(cls, sources: list[str], targets: list[str], language: str) -> Self:
        pairs = [*zip(sources, targets, strict=True)][:: len(sources) // _LOOKED_AT + 1]
        several = sum(len(sentence_ends(source, language)) > 1 for source, _ in pairs)
        lengths = [*map(len, sources)]
        counts = np.zeros(sys.maxunicode + 1, np.int64)
        np.add.at(counts, np.frombuffer("".join(sources).encode("utf-32-le"), np.uint32), 1)
        return cls(
            language,
            int(np.clip(1.2 * np.percentile(lengths, 99.9), *SENTENCE_LIMITS)),
            several < _PARAGRAPHS * len(pairs),
            sum(seems_to_loop(*pair) for pair in pairs) > _REPETITIVE * len(pairs),
            "".join(map(chr, np.flatnonzero(counts > _RARE * sum(lengths)))),
            " ".join(usual_forms(sources)).encode(),
        )

    def added_to(self, earlier: Self) -> Self:
        """The profile of a model that is trained further."""
        return replace(
            self,
            takes_hints=earlier.takes_hints,
            longest=max(self.longest, earlier.longest),
            alphabet=earlier.alphabet and "".join(sorted({*self.alphabet, *earlier.alphabet})),
            words=" ".join((self.forms | earlier.forms).values()).encode(),
        )

    def settings(self) -> dict[str, Any]:
        names = "language", "longest", "splits", "repeats", "alphabet", "takes_hints"
        return {"habits": {name: getattr(self, name) for name in names}}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"habits.words": np.frombuffer(self.words, np.uint8)}

    @cached_property
    def forms(self) -> dict[str, str]:
        return {word.lower(): word for word in self.words.decode(errors="ignore").split()}

    @cached_property
    def plain(self) -> dict[int, str]:
        """From typographic punctuation that it has not seen to the plain kind."""
        known = self.alphabet
        return {ord(a): b for a, b in _PLAIN.items() if a not in known and b[0] in known}

    @cached_property
    def foreign(self) -> re.Pattern[str] | None:
        """Finds a character that it has not seen in either case."""
        known = self.alphabet + self.alphabet.upper() + self.alphabet.lower()
        known += "".join(map(chr, self.plain))
        return re.compile(rf"[^\s\d\u0300-\u036f{re.escape(known)}]") if known else None
