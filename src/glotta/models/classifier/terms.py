"""A text's terms, which are its distinct words and word pairs, and a word's n-grams."""

from typing import Any, NamedTuple

import numpy as np

from glotta.kernels import Array, each, float32, inner, kernel, uint64
from glotta.kernels.operations import prefetch
from glotta.models.classifier.rows import home
from glotta.text.features import MAX_ORDER, Words, gram_keys, pair_key

EDGE = np.uint32(0)  # the word before the first and after the last

_AHEAD = 12
_NARROW = 4  # rows that are shorter are summed a column at a time
_TF = (1 + np.log(np.arange(256).clip(1))).astype(np.float32)


class TermTally(NamedTuple):
    """Room for one text's terms: their keys, sublinear counts and first words."""

    keys: Array
    tf: Array
    words: Array
    table: Array


def seconds_to_classify(_table: Array, codes: Array, lengths: Array, bias: Array, *_: Any) -> float:
    """About how long these texts take uncompiled."""
    return 1e-4 * len(codes) + len(lengths) * (1e-3 + 5e-5 * len(bias))


@kernel
def tally_for(firsts: Array) -> TermTally:
    """Room for the longest of these texts."""
    size = 2
    for text in range(len(firsts) - 1):
        size = max(size, 2 * (firsts[text + 1] - firsts[text]) + 2)
    tf, table = np.empty(size, np.float32), np.empty(4 * size, np.uint32)
    return TermTally(np.empty(size, np.uint32), tf, np.empty(size, np.int32), table)


@inner
def count_terms(
    words: Array, first: int, end: int, pairs: bool, tally: TermTally
) -> tuple[int, int]:
    """Tally the text whose words have these keys. Gives where its words end, then its pairs."""
    keys, tf, places, table = tally
    length = end - first
    table = table[: 8 * length + 8]
    for at in range(len(table)):
        table[at] = 0
    count = word_count = 0
    for step in range(2 * length + 1 if pairs and length else length):
        if step < length:
            word = first + step
            key = words[uint64(word)]
        else:
            word = first + step - length
            before = words[uint64(word - 1)] if word > first else EDGE
            key = pair_key(before, words[uint64(word)] if word < end else EDGE)
        at = home(table, key)
        while table[uint64(at)] and keys[uint64(table[uint64(at)] - 1)] != key:
            at = at + 1 if at + 1 < len(table) else 0
        if table[uint64(at)]:
            tf[uint64(table[uint64(at)] - 1)] += 1
        else:
            keys[uint64(count)], tf[uint64(count)], places[uint64(count)] = key, 1, word
            count += 1
            table[uint64(at)] = count
        word_count = count if step < length else word_count
    for term in range(count):
        tf[term] = _TF[uint64(min(tf[term], np.float32(len(_TF) - 1)))]
    return word_count, count


@inner
def long_grams(words: Words, word: int, shortest: int, keys: Array) -> int:
    """Write the keys of a word's n-grams of at least this length, and give their number."""
    count = gram_keys(words, word, keys)
    kept, order, longest = 0, 1, 2
    for at in range(count):
        keys[kept] = keys[at]
        kept += order >= shortest
        order, longest = (order + 1, longest) if order < longest else (1, min(order + 1, MAX_ORDER))
    return kept


@inner
def add_up(weights: Array, features: Array, values: Array, logits: Array) -> None:
    """Add each feature's row times its value. Four rows at a time share the loop's overhead."""
    whole, width = len(features) & -4, len(logits)
    if width < _NARROW:
        for n in range(width):
            total = float32(0)
            for at in range(len(features)):
                total += values[at] * float32(weights[features[at], n])
            logits[n] += total
        return
    for at in range(0, whole, 4):
        for ahead in range(at + _AHEAD, min(at + _AHEAD + 4, len(features))):
            for label in range(0, width, 64 // weights.itemsize):
                prefetch(weights, features[uint64(ahead)] * width + label)
        i = uint64(at)
        j, k, m = i + uint64(1), i + uint64(2), i + uint64(3)
        one, two = weights[features[i]], weights[features[j]]
        three, four = weights[features[k]], weights[features[m]]
        a, b, c, d = values[i], values[j], values[k], values[m]
        for n in each(width):
            first = a * float32(one[n]) + b * float32(two[n])
            logits[n] += first + c * float32(three[n]) + d * float32(four[n])
    for at in range(whole, len(features)):
        row, value = weights[features[at]], values[at]
        for n in each(width):
            logits[n] += value * float32(row[n])
