"""Comparing a question with what an answer was taught, word by word."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from glotta.kernels import Array
from glotta.models.chatbot.nearest import Nearest
from glotta.models.classifier.lexicon import frozen, index, numbers_of
from glotta.models.classifier.vectors import WordVectors
from glotta.text.features import split
from glotta.text.folding import folding

_WORD = re.compile(r"[^\W_]+")
_STEM = 5  # letters; words that begin with as many alike are taken for forms of one
_KEY_WORD = 0.6  # the weight from which a word can be what a question is about
_SYNONYM = 0.5  # the cosine from which two words may stand for one another
_SAME_FRAME = 0.75  # the share of their other words that two questions must have in common
_YES_OR_NO = re.compile(r"\W*(yes|no)\b", re.IGNORECASE)


class Wording(NamedTuple):
    """Distinct words: their stems, their vectors at length 1, and how much each says."""

    stems: Array
    vectors: Array
    weights: Array

    def likeness(self, other: Wording) -> Array:
        """For each of these words, how near the nearest of the other's is, from 0 to 1."""
        near = np.maximum(self.vectors @ other.vectors.T, self.stems[:, None] == other.stems)
        return np.asarray(near.max(axis=1, initial=0))

    def coverage(self, other: Wording) -> float:
        """The share of what these words say that the other's say too."""
        return float(self.likeness(other) @ self.weights / max(self.weights.sum(), 1e-6))


class WordingReader:
    def __init__(self, vectors: WordVectors) -> None:
        self._vectors, self._slots = vectors, index(vectors.keys)

    def read(self, texts: Iterable[str]) -> Wording:
        written = list(dict.fromkeys(_WORD.findall(" ".join(texts).casefold())))
        words, firsts = split(written, folding(letters_only=False))
        rows = numbers_of(self._slots, frozen(np.append(words.keys, np.uint32(0))[firsts[:-1]]))
        known = np.flatnonzero(rows >= 0)
        vectors = np.zeros((len(written), self._vectors.rows.shape[1]), np.float32)
        vectors[known] = self._vectors.rows[rows[known]] * self._vectors.scales[rows[known], None]
        # A vector's length is how much its word says. Without one, short words say little.
        weights = np.array([min(len(word), 8) / 8 for word in written], np.float32)
        weights[known] = np.linalg.norm(vectors[known], axis=1)
        stems = np.array([word[:_STEM] for word in written], f"U{_STEM}")
        return Wording(stems, vectors / weights[:, None], weights)


class Lesson:
    """What one answer was taught with."""

    def __init__(self, reader: WordingReader, questions: list[str], answer: str) -> None:
        self.nearest, self.wording = Nearest(questions), reader.read(questions)
        self._with_answer = reader.read([*questions, answer])
        self._questions = [question.casefold() for question in questions]
        self._yes_or_no = bool(_YES_OR_NO.match(answer))

    def changes_subject(self, asked: Wording, question: Wording) -> bool:
        """Whether `asked` is this question with another thing in place of what it is about.

        "Is the cake nut free?" has nearly all the words of "Is the cake gluten free?", and must
        not get its answer. A yes or a no is false of another thing however that is asked.
        """
        kept = question.likeness(asked) >= _SYNONYM
        lost = np.flatnonzero(~kept & (question.weights >= _KEY_WORD))
        foreign = (asked.likeness(self._with_answer) < _SYNONYM) & (asked.weights >= _KEY_WORD)
        if len(lost) != 1 or not foreign.any():
            return False
        # A word that most of the answer's questions lack is only an instance.
        if 2 * sum(question.stems[lost[0]] in q for q in self._questions) < len(self._questions):
            return False
        same = np.isin(asked.stems, question.stems).sum()
        return self._yes_or_no or bool(
            same >= _SAME_FRAME * max(len(kept) - 1, int((~foreign).sum()))
        )
