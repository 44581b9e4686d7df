"""Suggests words: estimates for all that fit the typing, then the network's word on the best."""

import re
from collections import defaultdict
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glotta.models.language_model.cache import NeuralCache
from glotta.models.language_model.candidates import CandidateSet, Suggestion
from glotta.models.language_model.folding import LineFolding
from glotta.models.language_model.stepper import LanguageModelStepper
from glotta.models.language_model.typed_text import (
    OwnWords,
    Passage,
    PassageReader,
    Typed,
    at_line_start,
    like_typed,
    split_typed,
)
from glotta.models.language_model.word_list import WordList
from glotta.search.protocol import Floats
from glotta.search.words import WordSearch, word_endings
from glotta.text.slips import sort_key
from glotta.text.tokenizers import END, normalise, visible
from glotta.text.words import LONGEST_WORD, UNSPACED, is_word
from glotta.unicode import normalize

_SPARE = 4  # candidates beyond those that are wanted
_HOPELESS = 0.05  # of the last wanted score, below which a candidate keeps its estimate
_SURE_SHARE = 0.95  # of a first token's forms, from which the estimate needs no check
_RARE = 10  # uses, below which the estimate knows a word as well as the network does
_OWN_WEIGHT, _OWN_TOTAL = 3e-4, 0.03  # the least for a word of the text or the user; and for all
_UNLIKELY = 1e-4  # typing, for which a model without a word list looks for slips
_LAST_PART = re.compile(r"(.+-)([^-]+)|(.+['’])([^'’]{3,})")


class Suggester:
    """`listed` is false where the file has no word list, and `words` only guesses at one."""

    def __init__(
        self,
        stepper: LanguageModelStepper,
        reader: PassageReader,
        fold: LineFolding,
        allowed: NDArray[np.bool_],
        words: WordList,
        listed: bool,
        cache: NeuralCache | None,
    ) -> None:
        self._stepper, self._reader, self._fold = stepper, reader, fold
        self._allowed, self._words, self._cache = allowed, words, cache
        self._kind = stepper.tokenizer.kind
        self._listed = listed or self._kind == "word"
        self._spells = self._kind == "char" or not self._listed
        self._spells |= self._kind != "word" and fold.unspaced

    @cached_property
    def _search(self) -> WordSearch:
        return WordSearch(self._stepper.tokenizer.pieces, self._allowed)

    @cached_property
    def _endings(self) -> Floats:
        return word_endings(self._stepper.tokenizer.pieces)

    def suggest(self, texts: list[str], top: int, own: OwnWords) -> list[list[Suggestion]]:
        typed = list(map(self._split, texts))
        passages = self._reader.read(list(map(_before, typed)))
        parts = [self._last_part(t, p.words, own) for t, p in zip(typed, passages, strict=True)]
        if parts != typed:
            typed, passages = parts, self._reader.read(list(map(_before, parts)))
        contexts = np.concatenate([passage.context for passage in passages])
        following = np.exp(self._stepper.log_probs(contexts))
        found = [
            self._shortlist(*each, top, own)
            for each in zip(typed, passages, following, strict=True)
        ]
        self._check([choice for choice, _ in found], typed, contexts, following, top)
        return [
            _written(text, each, choice.ranked(top, total))
            for text, each, (choice, total) in zip(texts, typed, found, strict=True)
        ]

    def _split(self, text: str) -> Typed:
        finished, lead, word = typed = split_typed(text)
        return Typed(finished, "", lead + word) if self._kind == "word" else typed

    def _spelling(self, typed: Typed) -> str:
        return self._fold.quotes(visible(normalise(typed.word[: 4 * LONGEST_WORD])))

    def _last_part(self, typed: Typed, *own: OwnWords) -> Typed:
        """Of a compound or an elision that nobody has listed, the last part is the word."""
        if (
            self._listed
            and len(typed.word) <= LONGEST_WORD
            and (match := _LAST_PART.fullmatch(typed.word))
        ):
            key = sort_key(self._spelling(typed))
            if not any(keys.starting(key) for keys in (self._words.keys, *(o.keys for o in own))):
                head, tail = filter(None, match.groups())
                return Typed(typed.finished, typed.lead + head, tail)
        return typed

    def _shortlist(
        self, typed: Typed, passage: Passage, following: Floats, top: int, own: OwnWords
    ) -> tuple[CandidateSet, float]:
        """The candidates, and the weight of the network and the cache together."""
        spelling, count = self._spelling(typed), top + _SPARE
        choice = CandidateSet(spelling, _shouting(typed), self._fold.case, self._words)
        if len(spelling) > LONGEST_WORD:
            return choice, 1.0
        if self._kind == "char":  # a first token, the space, says nothing of its word
            following = np.ones_like(following)
        choice.add_listed(following, count, self._listed)
        if self._spells:
            self._add_spelt(choice, typed, passage, top)
        votes, total = self._votes(passage)
        for words, weights in (passage.words, votes), (own, {}):
            least = min(_OWN_WEIGHT, _OWN_TOTAL / max(1, len(words)))
            matches = choice.own_matches(words) if spelling else dict.fromkeys(weights, 1.0)
            raised = {word: weights.get(word, 0.0) + least for word in matches}
            total += least * len(matches)
            choice.add_weighted(matches, raised, following * self._listed, top)
        return choice, total

    def _votes(self, passage: Passage) -> tuple[dict[str, float], float]:
        """What the cache gives a word's first token goes to the whole word."""
        if not (self._cache and passage.starts):
            return {}, 1.0
        history = passage.history.extended(passage.context[:, :1], np.array([[END]]), 2**31)
        weights, votes = self._cache.weights(history, 1).ravel(), defaultdict[str, float](float)
        for word, weight in zip(passage.starts, weights.tolist(), strict=False):
            votes[word] += weight
        votes.pop("", None)
        return votes, 1 + float(weights.sum())

    def _add_spelt(self, choice: CandidateSet, typed: Typed, passage: Passage, top: int) -> None:
        """Let the network spell words, where no list holds them or its estimates are poor."""

        def spelt(start: str) -> tuple[dict[str, float], float]:
            start = self._fold(start)
            if self._kind == "char":
                start = " " * (not at_line_start(_before(typed))) + normalize("NFD", start)
            else:
                start = " " + start
            return self._search.best(self._stepper, passage.context, start.encode(), top + _SPARE)

        words, covered = spelt(choice.typed)
        if not self._listed or UNSPACED.search(choice.typed):
            choice.others += covered - sum(words.values())
        if not self._listed and covered < _UNLIKELY and not UNSPACED.search(choice.typed):
            for length in {0, len(choice.typed) // 2, max(0, len(choice.typed) - 2)}:
                words |= spelt(choice.typed[:length])[0]
        for word, slip in choice.own_matches(OwnWords((sort_key(w), w) for w in words)).items():
            if not self._listed or UNSPACED.search(word) or self._words.number(word) is not None:
                candidate = choice.add(word, slip)
                candidate.network, candidate.number = words[word], -1
                choice.invented.update([] if self._listed else [word])

    def _check(
        self,
        found: list[CandidateSet],
        typed: list[Typed],
        contexts: Floats,
        following: Floats,
        top: int,
    ) -> None:
        """Put the network's probability of each promising word in the place of its estimate."""
        jobs = [
            (row, word) for row, choice in enumerate(found) for word in self._unsure(choice, top)
        ]
        if not jobs:
            return
        spaces = [" " * (not at_line_start(_before(each))) for each in typed]
        sequences = self._stepper.tokenizer.encode([spaces[row] + word for row, word in jobs])
        owners, firsts = np.array([row for row, _ in jobs]), np.array([s[0] for s in sequences])
        chances = following[owners, firsts].astype(np.float64)
        after = self._stepper.feed(contexts[owners], firsts)
        rest = [[*sequence[1:], END] for sequence in sequences]  # END stands for any word's end
        for rows, tokens, real, hidden in self._stepper.read(after, rest, last=False):
            steps = self._chances(hidden[real], tokens[real])
            np.multiply.at(chances, rows[real.nonzero()[0]], steps)
        for (row, word), chance in zip(jobs, chances.tolist(), strict=True):
            candidate, share = found[row].candidates[word], 0.0
            if self._listed and self._kind != "char":
                share = _RARE / (_RARE + int(self._words.counts[candidate.number // 2].sum())) / 2
            candidate.network = share * candidate.network + (1 - share) * chance

    def _chances(self, hidden: Floats, tokens: NDArray[np.int64]) -> Floats:
        found = np.empty(len(tokens), np.float32)
        for start in range(0, len(tokens), 32):
            part = slice(start, start + 32)
            probabilities = self._stepper.log_probs(hidden[part, None])
            np.exp(probabilities, out=probabilities)
            probabilities[:, END] = np.einsum("nv,v->n", probabilities, self._endings)
            found[part] = probabilities[np.arange(len(probabilities)), tokens[part]]
        return found

    def _unsure(self, choice: CandidateSet, top: int) -> list[str]:
        if self._kind == "word":
            return []
        candidates, words = choice.candidates, self._words
        if self._kind == "char" or not self._listed:
            return [word for word, candidate in candidates.items() if candidate.number >= 0]
        best = sorted(candidates, key=lambda word: (-candidates[word].score, word))[: top + _SPARE]
        least = _HOPELESS * candidates[best[:top][-1]].score if best else 0.0
        return [
            word
            for word in best
            if candidates[word].number >= 0
            and candidates[word].chance * candidates[word].network > least
            and words.shares.flat[candidates[word].number] < _SURE_SHARE
        ]


def _written(text: str, typed: Typed, ranked: list[tuple[str, float, bool]]) -> list[Suggestion]:
    replaced, apostrophes = typed.lead + typed.word, like_typed(text)
    return [
        Suggestion(typed.lead + word.translate(apostrophes), chance).replacing(replaced, corrected)
        for word, chance, corrected in ranked
    ]


def _before(typed: Typed) -> str:
    """What the network reads. It knows words best after a space, so a bare `(` is left out."""
    return typed.finished + typed.lead * is_word(typed.lead)


def _shouting(typed: Typed) -> bool:
    """Whether the last two words of the line are in capitals, and more than abbreviations."""
    line = typed.finished[-200:].rpartition("\n")[2] + typed.lead + typed.word
    words = [word for word in line.split() if word.lower() != word.upper()]
    last = " ".join(words[-3:] if len(words) > 2 and words[-3].isupper() else words[-2:])
    long = sum(len(word) > 1 for word in last.split())
    return last.isupper() and (long > 1 or (long == 1 and len(words) <= 2 and len(last) > 4))
