"""The words that someone may be typing, and how they are ranked and written.

A word's score is its probability in the context, times the chance that it is typed as it was.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from glotta.models.codec import Case
from glotta.models.language_model.typed_text import OwnWords
from glotta.models.language_model.word_list import WordList, capitalised
from glotta.search.protocol import Floats
from glotta.text.slips import ACCENT, KeySpan, caseless, completes, sort_key
from glotta.text.words import UNSPACED

# The chance of typing a capital for a small letter, or the reverse; and an accent that is not due.
_ADDED_CAPITAL, _MISSING_CAPITAL, _ADDED_ACCENT = 0.05, 0.1, 0.01
_LEAST_CORRECTION = 0.001  # its probability
_ALWAYS_SHOWN = 4  # letters, from which a word that is right as typed is among the suggestions


class _Suggested(NamedTuple):
    word: str
    probability: float


class Suggestion(_Suggested):
    """A word and its probability, given what has been typed of it.

    It takes the place of `replaces`, the end of the text, which is empty before a new word.
    `corrected` tells that it mends a slip.
    """

    replaces: str = ""
    corrected: bool = False

    def replacing(self, replaces: str, corrected: bool) -> Self:
        self.replaces, self.corrected = replaces, corrected
        return self


@dataclass
class Candidate:
    chance: float  # that it is typed so
    network: float = 0.0  # its probability, or an estimate of that
    cache: float = 0.0  # its weight beside the network's 1
    number: int = -1  # in the word list, if that gave the estimate

    @property
    def score(self) -> float:
        return self.chance * (self.network + self.cache)


class CandidateSet:
    """The candidates for one half-typed word, by the form in which the network knows them."""

    def __init__(self, typed: str, shouting: bool, case: Case, words: WordList) -> None:
        self.typed, self._shouting, self._case, self._words = typed, shouting, case, words
        self._caseless, self.key = caseless(typed), sort_key(typed)
        self.candidates: dict[str, Candidate] = {}
        self.invented: set[str] = set()  # spelt by the network, and perhaps no words at all
        self.others = 0.0  # the score of all the words that are not candidates
        self._mends = any(map(str.isalpha, typed)) and not UNSPACED.search(typed)

    def add_listed(self, following: Floats, count: int, exact: bool) -> None:
        """The likeliest of the word list, given the next token's probabilities.

        Without `exact`, only those that would mend a slip.
        """
        words = self._words
        if self.typed:
            spans = [s for s in self._spans(words) if exact or s[2] < 1]
            first, stop, chances = np.array(spans).reshape(-1, 3).T
            sizes = 2 * (stop - first).astype(np.int64)
            offsets = 2 * first.astype(np.int64) - sizes.cumsum() + sizes
            numbers, chances = np.arange(sizes.sum()) + offsets.repeat(sizes), chances.repeat(sizes)
        else:
            numbers = words.leading[: None if exact else 0]
            chances = np.ones(len(numbers))
        estimates = following.take(words.first.take(numbers)) * words.shares.take(numbers)
        scores = estimates * chances
        if self.typed and not self._shouting:
            scores *= self._case_chances(words.capitals.take(numbers))
        self.others += float(scores.sum())
        count *= 1 if self.typed.isascii() else 8  # keys do not tell accents apart
        best = np.argpartition(scores, -count)[-count:] if len(scores) > count else scores.argsort()
        for index in best[scores[best] > 0].tolist():
            self.others -= scores[index]
            candidate = self.add(words.form(numbers[index]), chances[index])
            candidate.network, candidate.number = float(estimates[index]), int(numbers[index])
        for row in words.keys.equal(self.key) if exact else ():
            self._add_known(words.words[row], 1.0, following)

    def own_matches(self, own: OwnWords) -> dict[str, float]:
        """Each word that may be meant, with the chance of its slip."""
        spans = sorted(self._spans(own), key=lambda span: span[2])
        return {own[row]: chance for first, stop, chance in spans for row in range(first, stop)}

    def add_weighted(
        self, matches: dict[str, float], weights: dict[str, float], following: Floats, count: int
    ) -> None:
        """Give some words more weight. The heaviest become candidates."""
        scores = Counter({word: chance * weights[word] for word, chance in matches.items()})
        chosen = {word for word, _ in scores.most_common(count)}
        for word, chance in matches.items():
            as_typed = len(word) == len(self.typed) and chance == 1
            if as_typed or word in chosen or word in self.candidates:
                self._add_known(word, chance, following).cache += weights[word]
            else:
                self.others += scores[word]

    def _add_known(self, word: str, slip: float, following: Floats) -> Candidate:
        if word not in self.candidates and (number := self._words.number(word)) is not None:
            candidate, words = self.add(word, slip), self._words
            estimate = following[words.first.flat[number]] * words.shares.flat[number]
            candidate.network, candidate.number = float(estimate), number
        return self.add(word, slip)

    def add(self, word: str, slip: float) -> Candidate:
        chance = float(slip)
        if self.typed and not self._shouting:
            chance *= float(self._case_chances(np.bool_(word[:1].isupper())))
        if slip == 1 and self._corrects(word):
            chance *= ACCENT if self._caseless == self.key else _ADDED_ACCENT
        candidate = self.candidates.setdefault(word, Candidate(chance))
        candidate.chance = max(candidate.chance, chance)
        return candidate

    def _spans(self, words: WordList | OwnWords) -> list[KeySpan]:
        if self._mends:
            return words.keys.matching(self.key)
        found = words.keys.starting(self.key)
        return [(found.start, found.stop, 1.0)]

    def _case_chances(self, capitals: np.ndarray | np.bool_) -> np.ndarray:
        if self.typed[0].isupper():
            return np.where(capitals, 1, _ADDED_CAPITAL)
        return np.where(capitals, _MISSING_CAPITAL, 1)

    def _corrects(self, word: str) -> bool:
        return not completes(word, self._caseless)

    def _written(self, word: str) -> str:
        """A word in the case of the typing. A name keeps its capital."""
        capitals = len(self.typed) > 1 and self.typed.isupper()
        if self._shouting or (capitals and not word.startswith(self.typed)):
            return word.upper()
        if self._case == "upper":
            word = word.lower()
        if self.typed[:1].isupper():
            return capitalised(word)
        if self.typed and not word.islower() and word == capitalised(lower := word.lower()):
            rows = self._words.keys.equal(sort_key(word))
            listed = {self._words.words[row] for row in rows}
            return lower if lower in listed else word
        return word

    def ranked(self, top: int, total: float) -> list[tuple[str, float, bool]]:
        """Words as written, their probabilities, and whether they are corrections.

        `total` is the weight of the network and the cache together.
        """
        scores = Counter[str]()
        for word, candidate in self.candidates.items():
            scores[self._written(word)] += candidate.score  # type: ignore[assignment]
        best = scores.most_common(top)
        known = (w for w, c in self.candidates.items() if c.cache or w not in self.invented)
        if self.typed in map(self._written, known):
            # A word that is right as typed goes before any correction.
            rivals = [score for word, score in best if self._corrects(word)]
            rivals += [best[-1][1]] * (len(self.typed) >= _ALWAYS_SHOWN)
            if rivals and scores[self.typed] < rivals[0]:
                scores[self.typed] = 1.001 * rivals[0]  # type: ignore[assignment]
        if self.typed:
            total = sum(scores.values()) + max(0.0, float(self.others))
        found = [
            (w, min(1.0, s / total), self._corrects(w)) for w, s in scores.most_common(top) if s
        ]
        return [each for each in found if not each[2] or each[1] >= _LEAST_CORRECTION]
