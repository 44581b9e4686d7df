"""Letters that a model of words never saw, such as the é of café for an English pronouncer."""

import re
import unicodedata
from difflib import SequenceMatcher

from glotta.models.codec import Codec
from glotta.text.tokenizers import straight_quotes
from glotta.unicode import normalize

_BASE = re.compile(r"(.+ )(?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]{1,2})(?: WITH .+)?")


def _script(letter: str) -> str:
    return unicodedata.name(normalize("NFKD", letter)[0], "").partition(" ")[0]


class Letters:
    """Reads a letter as the nearest known ones. An inflector's output gets the real ones back."""

    def __init__(self, codec: Codec) -> None:
        self._fold, self._unknown = codec.fold, codec.source.unknown
        own = [piece for piece in codec.source.pieces if piece.decode().isalpha()]
        self._scripts = {_script(piece.decode()[0]) for piece in own}
        written = set(codec.target.pieces) if codec.target.kind == "char" else set()
        self._copies = sum(piece in written for piece in own) > len(own) / 2

    def can_read(self, word: str) -> bool:
        """Whether at least half of its letters are of a script that the model knows."""
        known = [_script(letter) in self._scripts for letter in word if letter.isalpha()]
        return 2 * sum(known) >= len(known)

    def known(self, word: str) -> str:
        word = self._fold(word)
        return "".join(map(self._nearest, word)) if self._unknown(word) else word

    def restored(self, word: str, output: str) -> str:
        """An output for `known(word)`, with the word's own letters in place of copied stand-ins."""
        word = self._fold(word)
        if not (self._copies and self._unknown(word)):
            return output
        stand_ins = [*map(self._nearest, word)]
        real = [
            c * (i == 0) for c, own in zip(word, stand_ins, strict=True) for i in range(len(own))
        ]
        letters = [*output]
        for given, place, size in SequenceMatcher(
            None, "".join(stand_ins), output
        ).get_matching_blocks():
            letters[place : place + size] = real[given : given + size]
        return "".join(letters)

    def _nearest(self, letter: str) -> str:
        if not self._unknown(letter):
            return letter
        bare = "".join(c for c in normalize("NFKD", letter) if not unicodedata.combining(c))
        named = _BASE.fullmatch(unicodedata.name(bare[:1] or " ", ""))
        base = named[2] if named and named[1].startswith("LATIN") else bare.upper()
        cased = base if letter.isupper() else base.lower()
        options = straight_quotes(letter), letter.swapcase(), bare, cased, cased.swapcase()
        return next((option for option in options if not self._unknown(option)), letter)
