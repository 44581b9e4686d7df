"""Texts as terms, and terms as the features that they pass their values to."""

from typing import NamedTuple, Self

import numpy as np

from glotta.kernels import Array, kernel
from glotta.models.classifier.lexicon import distinct
from glotta.models.classifier.terms import count_terms, long_grams, tally_for
from glotta.text.features import MAX_GRAMS, MAX_ORDER, Words, chunks, measure, split
from glotta.text.folding import folding

PAIR, UNSPELLED = -1, -2  # in place of the word that a term is

_SPLIT_AT_ONCE = 1 << 20


class Occurrences(NamedTuple):
    """The distinct terms of each text, end to end. Text i has those from bounds[i] on."""

    keys: Array
    tf: Array
    words: Array  # a place in the texts' Words, PAIR or UNSPELLED
    bounds: Array

    def followed_by(self, more: Self) -> Self:
        shifted = more._replace(bounds=more.bounds[1:] + self.bounds[-1])
        return type(self)(*map(np.append, self, shifted, strict=True))


class Terms(NamedTuple):
    """Some texts, with their terms numbered. A term's *parts* are itself and then its n-grams."""

    numbers: Array
    tf: Array
    bounds: Array
    is_pair: Array  # of each term
    parts: Array  # keys
    part_bounds: Array

    @classmethod
    def of(cls, words: Words, found: Occurrences, shortest_gram: int) -> Self:
        numbers, firsts = distinct(found.keys)
        sources = found.words[firsts]
        parts = _list_parts(words, found.keys[firsts], sources, shortest_gram)
        return cls(numbers, found.tf, found.bounds, sources == PAIR, *parts)

    @property
    def keys(self) -> Array:
        keys: Array = self.parts[self.part_bounds[:-1]]
        return keys

    def document_counts(self) -> Array:
        return np.bincount(self.numbers, minlength=len(self.is_pair))

    def for_parts(self, values: Array) -> Array:
        """A value for each term, repeated for each of its parts."""
        return np.repeat(values, np.diff(self.part_bounds))


def read_words(texts: list[str]) -> tuple[Words, Array]:
    """`split`, a little at a time, since it sets aside far more memory than it fills."""
    units: list[Array] = []
    bounds, keys, firsts = [np.zeros(1, np.uint32)], [], [np.zeros(1, np.int64)]
    for part in chunks(measure(texts), _SPLIT_AT_ONCE):
        words, own = split(texts[part], folding(letters_only=False))
        if len(words.keys):
            bounds.append(words.bounds[1:] + bounds[-1][-1])
        firsts.append(own[1:] + firsts[-1][-1])
        units.append(words.units.copy())
        keys.append(words.keys.copy())
    return Words(*map(np.concatenate, (units, bounds, keys))), np.concatenate(firsts)


@kernel
def list_terms(words: Array, firsts: Array, pairs: bool) -> Occurrences:
    tally, room = tally_for(firsts), 2 * len(words) + len(firsts)
    keys, tf = np.empty(room, np.uint32), np.empty(room, np.float32)
    places, bounds = np.empty(room, np.int32), np.zeros(len(firsts), np.int64)
    size = 0
    for text in range(len(firsts) - 1):
        word_count, count = count_terms(words, firsts[text], firsts[text + 1], pairs, tally)
        for term in range(count):
            keys[size], tf[size] = tally.keys[term], tally.tf[term]
            places[size] = tally.words[term] if term < word_count else PAIR
            size += 1
        bounds[text + 1] = size
    return Occurrences(keys[:size], tf[:size], places[:size], bounds)


@kernel
def _list_parts(words: Words, keys: Array, sources: Array, shortest: int) -> tuple[Array, Array]:
    room = len(keys) + MAX_GRAMS + MAX_ORDER
    for word in sources:
        if word >= 0:
            room += MAX_ORDER * (np.int64(words.bounds[word + 1]) - words.bounds[word] + 1)
    parts, bounds = np.empty(room, np.uint32), np.zeros(len(keys) + 1, np.int64)
    size = 0
    for term in range(len(keys)):
        parts[size] = keys[term]
        size += 1
        if sources[term] >= 0 and shortest <= MAX_ORDER:
            size += long_grams(words, sources[term], shortest, parts[size:])
        bounds[term + 1] = size
    return parts[:size], bounds
