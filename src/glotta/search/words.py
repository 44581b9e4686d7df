"""Finds the likeliest whole words that start with what has been typed, whatever the tokens are."""

import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glotta.search.protocol import Floats, Stepper
from glotta.text.tokenizers import END
from glotta.unicode import normalize

JOINERS = "'’-"  # punctuation that can stand inside a word
_SPARE_PATHS = 4
_MOST_TOKENS = 30  # beyond what was typed
_NEGLIGIBLE = 1e-6  # of the probability of what was typed

Path = tuple[float, bytes, int, int]  # probability, spelling, the parent's row, the last token


def is_word_character(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def is_word(text: str) -> bool:
    return any(map(is_word_character, text))


class WordSearch:
    """A word's probability is that of its tokens, times that of a token that ends it.

    With `whole_words`, every token is a word of its own.
    """

    def __init__(self, pieces: Sequence[bytes], allowed: NDArray[np.bool_], whole_words: bool):
        self._pieces, self._whole_words = pieces, whole_words
        tokens = [token for token in np.flatnonzero(allowed).tolist() if token != END]
        tokens.sort(key=pieces.__getitem__)
        self._sorted_tokens = np.array(tokens, np.int64)
        self._sorted_pieces = [pieces[token] for token in tokens]
        self._token_of = dict(zip(self._sorted_pieces, tokens, strict=True))
        texts = [piece.decode(errors="replace") for piece in pieces]
        inside = np.array([bool(text) and _goes_on(text[0]) for text in texts])
        self._ends_word = (~inside).astype(np.float32)
        self._goes_on = np.flatnonzero(inside & allowed)
        self._opens = np.array([text.isspace() or is_word(text) or "�" in text for text in texts])

    def best(
        self, stepper: Stepper, context: Floats, typed: bytes, top: int
    ) -> list[tuple[str, float]]:
        """The `top` words that extend `typed`, each with its probability given that start."""
        words: Counter[bytes] = Counter()
        covered = 0.0  # the probability of what was typed
        paths: list[Path] = [(1.0, b"", 0, END)]
        width = top + _SPARE_PATHS
        for _ in range(len(typed) + _MOST_TOKENS):
            short: list[Path] = []
            long: list[Path] = []
            probabilities = np.exp(stepper.log_probs(context))
            for row, (chance, spelling, _, _) in enumerate(paths):
                following, rest = probabilities[row], typed[len(spelling) :]
                if rest or not spelling:
                    tokens = self._starting_with(rest)
                    covered += chance * float(following[tokens].sum())
                    tokens = tokens if typed.strip() else tokens[self._opens[tokens]]
                    parts = (self._token_of.get(rest[:size]) for size in range(1, len(rest)))
                    short += self._grown(paths[row], row, following, [t for t in parts if t])
                else:
                    tokens = self._goes_on
                    if _is_whole(spelling):
                        words[spelling] += chance * float(following @ self._ends_word)  # type: ignore[assignment]
                if len(tokens) > width:
                    tokens = tokens[np.argpartition(following[tokens], -width)[-width:]]
                long += self._grown(paths[row], row, following, tokens.tolist())
            if self._whole_words:
                words.update({spelling: chance for chance, spelling, _, _ in long})
                break
            floor = words.most_common(top)[-1][1] if len(words) >= top else 0.0
            floor = max(floor, covered * _NEGLIGIBLE)
            paths = [p for group in (short, long) for p in sorted(group)[-width:] if p[0] > floor]
            if not paths:
                break
            _, _, rows, last = zip(*paths, strict=True)
            context = stepper.feed(context[list(rows)], np.array(last))
        given = covered if typed.strip() else 1.0
        return [
            (normalize("NFC", word.decode()).strip(), min(1.0, chance / given))
            for word, chance in words.most_common(top)
            if chance > 0
        ]

    def _starting_with(self, start: bytes) -> NDArray[np.int64]:
        first, stop = (bisect_left(self._sorted_pieces, key) for key in (start, start + b"\xff"))
        return self._sorted_tokens[first:stop]

    def _grown(self, path: Path, row: int, following: Floats, tokens: list[int]) -> list[Path]:
        chance, spelling, _, _ = path
        chances = following[tokens].tolist()
        return [
            (chance * step, spelling + self._pieces[token], row, token)
            for token, step in zip(tokens, chances, strict=True)
        ]


def _goes_on(character: str) -> bool:
    """Whether a token that starts so continues a word. U+FFFD is a part of a character."""
    return is_word_character(character) or character in JOINERS + "�"


def _is_whole(spelling: bytes) -> bool:
    text = spelling.decode(errors="replace")
    return "�" not in text and is_word(text) and text[-1] != "-"
