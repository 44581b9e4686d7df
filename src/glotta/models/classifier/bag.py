"""The scorer of the `all` and `words` models in format 1 files, which must keep their answers.

With `all` features a text is its distinct words, word pairs and character n-grams, each worth its
inverse document frequency (idf), with words and n-grams each scaled to length 1. With `words`
it is the counts of its words alone.
"""

from typing import Any, NamedTuple

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, float32, inner, kernel, lazy_kernel, uint64
from glotta.kernels.operations import prefetch
from glotta.models.classifier.lexicon import frozen, index
from glotta.models.classifier.rows import home
from glotta.models.classifier.scorer import Scorer
from glotta.models.classifier.softmax import write_best, write_no_answer
from glotta.models.classifier.terms import EDGE, add_up, seconds_to_classify
from glotta.models.file import ModelFile
from glotta.text.features import (
    MAX_GRAMS,
    MAX_ORDER,
    UNFOLDED,
    Words,
    gram_keys,
    pair_key,
    split,
    split_texts,
)
from glotta.text.folding import folding

_KEYS_PER_WORD = MAX_GRAMS + 3


class Lexicon(NamedTuple):
    """The known features. A slot holds a key above the feature's number plus 1, or else 0."""

    slots: Array
    idf: Array
    words_only: bool


class Bag(NamedTuple):
    """Features: their numbers, their values, and the word that each comes from."""

    features: Array
    values: Array
    sources: Array


class BagScorer(Scorer):
    """Reads the arrays of an `all` or `words` model and holds the arguments of its kernel."""

    def __init__(self, file: ModelFile, label_count: int) -> None:
        keys = file.array("keys", np.uint32, None)
        idf = file.array("rarities", np.float32, len(keys))
        self._weights = file.array("weights", np.int8, len(keys), label_count)
        self._scales = file.array("scales", np.float32, len(keys))
        if not ((idf > 1e-3) & (idf < 1e3) & (np.abs(self._scales) < 1e6)).all():
            raise ModelError("its weights are out of range")
        if not (0 < file.settings["sharpness"] < 1e3 and 0 <= file.settings["bag_size"] < 1e9):
            raise ModelError("its settings are out of range")
        self._lexicon = Lexicon(index(keys), np.array(idf), file.settings["features"] == "words")
        self.folding, self._kernel = folding(letters_only=False), _predict
        self._arguments = (*self._lexicon, frozen(self._weights), frozen(self._scales))

    def weigh_words(self, text: str, words: list[str], label: int, rival: int) -> Array:
        (features, values, sources), _ = _fill_bags(self._lexicon, *split([text], self.folding))
        lead = self._weights[features, label].astype(np.float32)
        if rival != label:
            lead -= self._weights[features, rival]
        return np.bincount(sources, lead * self._scales[features] * values, len(words))


@inner
def _most_keys(words: Words) -> int:
    """No fewer than the words have features."""
    return len(words.units) * MAX_ORDER + len(words.keys) * (MAX_ORDER + 3)


@inner
def _feature_keys(
    words: Words, first: int, end: int, word: int, words_only: bool, keys: Array
) -> Any:
    """Write a word's keys: itself and its pairs, then its n-grams. Give where each kind ends."""
    keys[0] = words.keys[word]
    if words_only:
        return 1, 1
    keys[1] = pair_key(words.keys[word - 1] if word > first else EDGE, keys[0])
    keys[2] = pair_key(keys[0], EDGE)
    whole = 3 if word == end - 1 else 2
    return whole, whole + gram_keys(words, word, keys[whole:])


@inner
def _fill_bag(
    lexicon: Lexicon, words: Words, first: int, end: int, keys: Array, met: Array, bag: Bag
) -> int:
    """Write one text's features and give their number. `met`, a bit set, is left clear."""
    slots, idf, words_only = lexicon
    size = 0
    word_square = gram_square = float32(0)
    for word in range(first, end):
        whole, count = _feature_keys(words, first, end, word, words_only, keys)
        for number in range(count):
            prefetch(slots, home(slots, keys[number]))
        for number in range(count):
            at = home(slots, keys[number])
            while slots[uint64(at)] and slots[uint64(at)] >> 31 != keys[number]:
                at = at + 1 if at + 1 < len(slots) else 0
            feature = (slots[uint64(at)] & 0x7FFFFFFF) - 1
            if feature < 0:
                continue
            if words_only or not met[feature >> 6] >> (feature & 63) & 1:
                met[feature >> 6] |= 1 << (feature & 63)
                value = float32(1) if words_only else idf[feature]
                bag.features[size], bag.sources[size] = feature, word
                bag.values[size] = value if number < whole else -value  # the sign marks the kind
                word_square += value * value if number < whole else float32(0)
                gram_square += value * value if number >= whole else float32(0)
                size += 1
    word_scale, gram_scale = word_square ** float32(-0.5), -(gram_square ** float32(-0.5))
    for at in range(size):
        met[bag.features[at] >> 6] = 0
        bag.values[at] *= word_scale if bag.values[at] > 0 else gram_scale
    return size


@kernel
def _fill_bags(lexicon: Lexicon, words: Words, firsts: Array) -> tuple[Bag, Array]:
    room = max(len(words.keys), min(_most_keys(words), len(firsts) * len(lexicon.idf)))
    bag = Bag(np.empty(room, np.uint32), np.empty(room, np.float32), np.empty(room, np.uint32))
    bounds = np.zeros(len(firsts), np.int64)
    keys = np.empty(_KEYS_PER_WORD, np.uint32)
    met = np.zeros(len(lexicon.idf) // 64 + 1, np.int64)
    done = 0
    for text in range(len(firsts) - 1):
        rest = Bag(bag.features[done:], bag.values[done:], bag.sources[done:])
        done += _fill_bag(lexicon, words, firsts[text], firsts[text + 1], keys, met, rest)
        bounds[text + 1] = done
    return Bag(bag.features[:done], bag.values[:done], bag.sources[:done]), bounds


@lazy_kernel(seconds_to_classify)
def _predict(
    table: Array,
    codes: Array,
    lengths: Array,
    bias: Array,
    labels: Array,
    probabilities: Array,
    slots: Array,
    idf: Array,
    words_only: bool,
    weights: Array,
    scales: Array,
) -> int:
    words, firsts = split_texts(table, codes, lengths, lengths[:0])
    if firsts[-1] == UNFOLDED:
        return UNFOLDED
    (features, values, _), bounds = _fill_bags(Lexicon(slots, idf, words_only), words, firsts)
    for at in range(len(features)):
        values[at] *= scales[features[at]]
    logits, spare = np.empty_like(bias), np.empty_like(bias)
    for text in range(len(lengths)):
        if firsts[text] == firsts[text + 1]:
            write_no_answer(labels[text], probabilities[text])
        else:
            start, end = bounds[text], bounds[text + 1]
            for label in range(len(bias)):
                logits[label] = bias[label]
            add_up(weights, features[start:end], values[start:end], logits)
            write_best(logits, spare, labels[text], probabilities[text])
    return 0
