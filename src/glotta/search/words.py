"""Spells the likeliest words that start with what has been typed, token by token."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glotta.search.protocol import Floats, Stepper
from glotta.text.tokenizers import END
from glotta.text.words import goes_on, is_word
from glotta.unicode import normalize

_SPARE_PATHS = 4
_MOST_TOKENS = 30  # beyond what was typed
_NEGLIGIBLE = 1e-6  # of the probability of what was typed

Path = tuple[float, bytes, int, int]  # probability, spelling, the parent's row, the last token


def word_endings(pieces: Sequence[bytes]) -> Floats:
    """1 for each token that ends the word before it. U+FFFD is a part of a character."""
    starts = (" " if piece[:1] in b" " else piece.decode(errors="replace")[0] for piece in pieces)
    return np.array([c == " " or not (goes_on(c) or c == "�") for c in starts], np.float32)


class WordSearch:
    """A word's probability is that of its tokens, times that of a token that ends it."""

    def __init__(self, pieces: Sequence[bytes], allowed: NDArray[np.bool_]) -> None:
        self._pieces = pieces
        tokens = [token for token in np.flatnonzero(allowed).tolist() if token != END]
        tokens.sort(key=pieces.__getitem__)
        self._sorted_tokens = np.array(tokens, np.int64)
        self._sorted_pieces = [pieces[token] for token in tokens]
        self._token_of = dict(zip(self._sorted_pieces, tokens, strict=True))
        texts = [piece.decode(errors="replace") for piece in pieces]
        self._ends_word = word_endings(pieces)
        self._goes_on = np.flatnonzero((self._ends_word == 0) & allowed)
        self._opens = np.array([text.isspace() or is_word(text) or "�" in text for text in texts])

    def best(
        self, stepper: Stepper, context: Floats, typed: bytes, top: int
    ) -> tuple[dict[str, float], float]:
        """The `top` words that extend `typed`, with their probabilities; and that of `typed`."""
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
            floor = words.most_common(top)[-1][1] if len(words) >= top else 0.0
            floor = max(floor, covered * _NEGLIGIBLE)
            paths = [p for group in (short, long) for p in sorted(group)[-width:] if p[0] > floor]
            if not paths:
                break
            _, _, rows, last = zip(*paths, strict=True)
            context = stepper.feed(context[list(rows)], np.array(last))
        found = words.most_common(top)
        return {normalize("NFC", word.decode()).strip(): chance for word, chance in found}, covered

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


def _is_whole(spelling: bytes) -> bool:
    text = spelling.decode(errors="replace")
    return "�" not in text and is_word(text) and text[-1] != "-"
