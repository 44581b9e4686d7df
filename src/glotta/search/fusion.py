"""Adds a language model's opinion to a search. The two need not share a vocabulary."""

import numpy as np

from glotta.search.protocol import Decoding, Floats, Ints, Stepper
from glotta.text.marking import JOINED
from glotta.text.tokenizers import END, Tokenizer


class Fusion:
    """A decoding whose hypotheses also score `weight` times their text's log-probability.

    The language model reads the text anew from the start of the word that is being spelt. What
    the last token changed is charged to every token that can follow it.
    """

    def __init__(
        self,
        decoding: Decoding,
        count: int,
        tokenizer: Tokenizer,
        stepper: Stepper,
        weight: float,
    ) -> None:
        self._decoding, self._tokenizer, self._stepper, self._weight = (
            decoding,
            tokenizer,
            stepper,
            weight,
        )
        # For each row: the word so far, the contexts before and after it, and what it has cost.
        self._words = [b""] * count
        self._before = np.repeat(stepper.start, count, axis=0)
        self._after = self._before.copy()
        self._charged = np.zeros(count, np.float32)

    def advance(self, tokens: Ints, rows: Ints) -> Floats:
        for row, token in zip(rows.tolist(), tokens.ravel()[rows].tolist(), strict=True):
            piece = self._tokenizer.pieces[token]
            if piece.startswith(b" ") and JOINED.encode() not in self._words[row][-2:]:
                self._words[row], self._before[row], self._charged[row] = b"", self._after[row], 0
            self._words[row] += piece
        words = [self._tokenizer.spell(self._words[row]) for row in rows]
        after, cost = self._stepper.extend(self._before[rows], words)
        log_probs = self._decoding.advance(tokens, rows)
        log_probs += self._weight * (cost - self._charged[rows])[:, None]
        log_probs[:, END] += self._weight * self._stepper.log_probs(after)[:, END]
        self._after[rows], self._charged[rows] = after, cost
        return log_probs

    def select(self, texts: Ints | None, parents: Ints) -> None:
        self._decoding.select(texts, parents)
        rows = parents.ravel()
        self._words = [self._words[row] for row in rows]
        self._before, self._after = self._before[rows], self._after[rows]
        self._charged = self._charged[rows]
