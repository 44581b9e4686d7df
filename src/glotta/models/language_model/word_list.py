"""The words that a model may suggest, and a quick estimate of how likely each is.

A word has two forms, the columns of the arrays: as it is listed, and with a capital. The estimate
for a form is the probability of its first token, times its share of the forms that start so.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glotta.errors import ModelError
from glotta.models.file import ModelFile
from glotta.search.protocol import Floats, Ints
from glotta.text.slips import SortedKeys, sort_key
from glotta.text.tokenizers import UNKNOWN, Tokenizer
from glotta.text.words import LONGEST_WORD, UNSPACED, is_word, words_in

_MOST_WORDS = 100_000
_LEAST_FORM_SHARE = 0.1  # of a word's uses, for a form such as US or iPhone beside the others
_UNSEEN_CAPITALS = 0.02  # of a word's count
_LEADING_SHARE = 0.02


def capitalised(word: str) -> str:
    """A word as it starts a sentence. One such as iPhone stays."""
    return word[:1].title() + word[1:] if word.islower() else word


def listable(chunks: Iterable[str], tokenizer: Tokenizer) -> list[str]:
    """The words among some texts without spaces. A model of whole words takes each as it is."""
    if tokenizer.kind == "word":
        return [chunk for chunk in chunks if len(chunk) <= LONGEST_WORD and is_word(chunk)]
    words = (word for chunk in chunks for word in words_in(chunk))
    return [word for word in words if len(word) <= LONGEST_WORD and not UNSPACED.search(word)]


class WordList:
    def __init__(self, text: str, counts: NDArray[np.uint32], first: NDArray[Any]) -> None:
        """`text` has a word on each line, in the order of their keys."""
        self._text, self.counts, self.first = text, counts, first

    @classmethod
    def of(cls, counts: Mapping[str, int], tokenizer: Tokenizer) -> Self:
        """From the count of each form. Where there are too many, the rarest are left out."""
        totals, entries = Counter[str](), dict[str, list[int]]()
        for form, count in counts.items():
            lower = form.lower()
            totals[lower] += count
            common = form != lower and form == capitalised(lower)
            common = common and counts.get(lower, 0) > _UNSEEN_CAPITALS * count
            entries.setdefault(lower if common else form, [0, 0])[common] += count
        kept = {
            word: sum(own)
            for word, own in entries.items()
            if sum(own) >= _LEAST_FORM_SHARE * totals[word.lower()]
        }
        least = sorted(kept.values())[-_MOST_WORDS - 1] if len(kept) > _MOST_WORDS else 0
        words = sorted((word for word in kept if kept[word] > least), key=sort_key)
        forms = [f" {form}" for word in words for form in (word, capitalised(word))]
        first = [tokens[0] for tokens in tokenizer.encode(forms)]
        return cls(
            "\n".join(words),
            np.minimum([entries[word] for word in words], 2**32 - 1)
            .astype(np.uint32)
            .reshape(-1, 2),
            np.array(first, np.uint16 if len(tokenizer) <= 2**16 else np.uint32).reshape(-1, 2),
        )

    @classmethod
    def of_vocabulary(cls, tokenizer: Tokenizer, allowed: NDArray[np.bool_]) -> Self:
        """For a file without a list: the tokens that could be words."""
        pieces = (tokenizer.pieces[token] for token in np.flatnonzero(allowed))
        chunks = (piece[1:].decode(errors="ignore") for piece in pieces if piece[:1] == b" ")
        return cls.of(Counter(listable(chunks, tokenizer)), tokenizer)

    def arrays(self) -> dict[str, NDArray[Any]]:
        text = np.frombuffer(self._text.encode(), np.uint8)
        return {"words.text": text, "words.counts": self.counts, "words.first": self.first}

    @classmethod
    def read(cls, file: ModelFile, size: int) -> Self | None:
        if "words.text" not in file.arrays:
            return None
        text = file.array("words.text", np.uint8, None).tobytes().decode(errors="replace")
        length = text.count("\n") + bool(text)
        counts = file.array("words.counts", np.uint32, length, 2)
        first = file.array("words.first", np.uint16 if size <= 2**16 else np.uint32, length, 2)
        if first.max(initial=0) >= size:
            raise ModelError("its word list does not fit its vocabulary")
        return cls(text, counts, first)

    @cached_property
    def words(self) -> list[str]:
        return self._text.split("\n") if self._text else []

    @cached_property
    def keys(self) -> SortedKeys:
        return SortedKeys(sort_key(self._text).split("\n") if self._text else [])

    @cached_property
    def shares(self) -> Floats:
        """Each form's share (N, 2) of the forms with its first token."""
        weights = self.counts.astype(np.float32)
        differs = (self.first[:, 0] != self.first[:, 1]) & (self.first[:, 1] != UNKNOWN)
        weights[:, 1] += np.float32(_UNSEEN_CAPITALS) * weights[:, 0] * differs
        totals = np.bincount(self.first.ravel(), weights.ravel()).astype(np.float32)
        weights /= np.maximum(totals[self.first], 1e-9)
        return weights

    @cached_property
    def capitals(self) -> NDArray[np.bool_]:
        """Which forms (N, 2) start with a capital."""
        found = np.ones(self.first.shape, np.bool_)
        found[:, 0] = np.char.isupper(np.array(self.words, "U1"))
        return found

    @cached_property
    def leading(self) -> Ints:
        """The forms, numbered row by row, that could be likely before a letter is typed."""
        return np.flatnonzero(self.shares > _LEADING_SHARE)

    def form(self, number: int) -> str:
        word = self.words[number // 2]
        return capitalised(word) if number % 2 else word

    def number(self, form: str) -> int | None:
        numbers = (2 * row + column for row in self.keys.equal(sort_key(form)) for column in (0, 1))
        return next((number for number in numbers if self.form(number) == form), None)

    def form_counts(self) -> Counter[str]:
        counts = self.counts.ravel()
        return Counter({self.form(n): int(counts[n]) for n in np.flatnonzero(counts).tolist()})

    def usual(self, word: str) -> str | None:
        """A word in the case that it most often has, but for capitals that start a sentence."""
        folded = word.casefold()
        rows = [r for r in self.keys.equal(sort_key(word)) if self.words[r].casefold() == folded]
        return self.words[max(rows, key=lambda row: self.counts[row].sum())] if rows else None
