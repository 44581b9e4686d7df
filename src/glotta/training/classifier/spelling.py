"""Estimating a `spelling` model from word counts, each label apart from the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from glotta.kernels import Array, kernel
from glotta.models.classifier.fit import COMMON
from glotta.models.classifier.postings import Postings
from glotta.models.classifier.votes import (
    GRAM_STEPS,
    LEAST_LISTED,
    UNSEEN_CHARACTER,
    WORD_STEPS,
    script_key,
)
from glotta.text.features import MAX_GRAMS, MAX_ORDER, Words, gram_keys, split
from glotta.text.folding import ONE_LETTER_WORDS, SCRIPT_SHIFT, folding, script_number
from glotta.text.scripts import script_code

_WORD_DISCOUNT = 0.7
_GRAM_DISCOUNT, _MOST_DISCOUNT = 0.9, 3
_CONTINUATION_SHARE = 0.7  # 1 is pure Kneser-Ney, and 0 plain counts
_SOURCE_POWER = 0.45  # a source's share grows with this power of its size
_MOST_SPELLED = 60_000  # the commonest words of a label teach its spelling
_MOST_SHOWN = 1000  # and these its script
_LEAST_SCRIPT_SHARE = 0.08
# Latin words turn up in text of every script, and one Chinese character is less than a word.
_WEAK_SCRIPTS = tuple(map(script_number, ("LATIN", *ONE_LETTER_WORDS)))
_WEAK_BONUS, _SCRIPT_BONUS = 1, 6


class Vocabulary(NamedTuple):
    """Distinct words, each with a count or a probability."""

    words: Words
    amounts: Array

    @classmethod
    def of(cls, texts: Mapping[str, float], lenient: bool = True) -> Self:
        """Count the words in texts, each of which occurred the given number of times."""
        words, firsts = split(list(texts), folding(True, lenient))
        return cls(
            words, np.repeat(np.array(list(texts.values()), float), np.diff(firsts))
        ).merged()

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One vocabulary in which the parts' amounts are added up."""
        lengths = np.concatenate([np.diff(part.words.bounds) for part in parts])
        fields = zip(*(part.words for part in parts), strict=True)
        units, _, keys = map(np.concatenate, fields)
        amounts = np.concatenate([part.amounts for part in parts])
        return cls(_words(units, lengths, keys), amounts).merged()

    def merged(self) -> Self:
        _, first, inverse = np.unique(self.words.keys, return_index=True, return_inverse=True)
        return self.take(first)._replace(amounts=np.bincount(inverse, self.amounts, len(first)))

    def take(self, chosen: Array) -> Self:
        units, bounds, keys = self.words
        starts = bounds[chosen].astype(np.int64)
        lengths = bounds[chosen + 1] - starts
        places = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(
            lengths.sum()
        )
        words = _words(units[places], lengths, keys[chosen])
        return type(self)(words, self.amounts[chosen])

    def commonest(self, most: int) -> Self:
        return self.take(np.argsort(-self.amounts, kind="stable")[:most])


def _words(units: Array, lengths: Array, keys: Array) -> Words:
    bounds = np.append(0, np.cumsum(lengths)).astype(np.uint32)
    return Words(units, bounds, keys)


@dataclass(frozen=True)
class Column:
    """One label's weights, and the words that it lists with their probabilities."""

    words: Postings
    grams: Postings
    vocabulary: Vocabulary
    unlisted: float
    norms: tuple[float, ...]  # as in models/classifier/fit.py
    script: str


def estimate_column(sources: Sequence[Vocabulary], column: int, least_gain: float = 0) -> Column:
    """Mix word counts, in each of which a word seen once counts 1, into a model of one label.

    An n-gram is kept if it adds `least_gain` nats to the spelling of an average word.
    """
    sizes = np.array([source.amounts.sum() for source in sources])
    shares = sizes**_SOURCE_POWER / (sizes**_SOURCE_POWER).sum()
    vocabulary = Vocabulary.join(
        [
            source._replace(amounts=(source.amounts - _WORD_DISCOUNT) * share / size)
            for source, size, share in zip(sources, sizes, shares, strict=True)
        ]
    )
    unlisted = float(1 - vocabulary.amounts.sum())
    common = vocabulary.commonest(_MOST_SPELLED)
    keys, weights = _character_model(common, unlisted, least_gain)
    scripts = _scripts(vocabulary)
    bonuses = np.where(np.isin(scripts, _WEAK_SCRIPTS), _WEAK_BONUS, _SCRIPT_BONUS)
    grams = _postings(
        np.append(keys, _script_keys(scripts)), column, np.append(weights, bonuses) * GRAM_STEPS
    )
    spelled = _spell_all(vocabulary.words, *_by_key(keys, weights))
    log_probs = np.logaddexp(np.log(vocabulary.amounts), spelled).clip(LEAST_LISTED + 1, 0)
    words = _postings(vocabulary.words.keys, column, (log_probs - LEAST_LISTED) * WORD_STEPS)
    lengths, amounts = np.diff(vocabulary.words.bounds), vocabulary.amounts
    norms = (
        np.average(lengths, weights=amounts),
        np.average(log_probs, weights=amounts),
        np.median(spelled / (lengths + 1)),
        amounts[log_probs > COMMON].sum(),
    )
    script = script_code(scripts.tolist(), _letters(vocabulary.commonest(_MOST_SHOWN)))
    grams = grams.where(grams.weights != 0)
    return Column(words, grams, vocabulary, unlisted, tuple(map(float, norms)), script)


def _letters(vocabulary: Vocabulary) -> str:
    codes = vocabulary.words.units & (1 << SCRIPT_SHIFT) - 1
    return "".join(map(chr, codes[codes < 0x10000].tolist()))


def _by_key(keys: Array, weights: Array) -> tuple[Array, Array]:
    order = np.argsort(keys)
    return keys[order], weights[order]


def _postings(keys: Array, column: int, weights: Array) -> Postings:
    rounded = np.rint(weights).clip(-127, 127).astype(np.int8)
    return Postings(keys.astype(np.uint32), np.full(len(keys), column, np.uint16), rounded)


def _scripts(vocabulary: Vocabulary) -> Array:
    """The numbers of the scripts in which a label is written, commonest first."""
    units, bounds, _ = vocabulary.words
    shares = (
        np.bincount(units[bounds[:-1]] >> SCRIPT_SHIFT, vocabulary.amounts)
        / vocabulary.amounts.sum()
    )
    scripts = np.flatnonzero(shares >= min(_LEAST_SCRIPT_SHARE, shares.max()))
    return scripts.take(np.argsort(-shares[scripts]))


def _character_model(
    vocabulary: Vocabulary, unlisted: float, least_gain: float
) -> tuple[Array, Array]:
    """Interpolated Kneser-Ney over the distinct words, as one weight for each n-gram.

    An n-gram's weight is the log of what it gains on its back-off, plus the log of its own back-off
    weight as a context. Summed over a word's n-grams, these give the word's log probability.
    """
    occurrences = _link_grams(vocabulary.words)
    keys, first, seen = np.unique(occurrences[0], return_index=True, return_counts=True)
    orders = occurrences[3, first]
    contexts, shorter = (np.searchsorted(keys, occurrences[row, first]) for row in (1, 2))
    opening = occurrences[4, first] == 1
    root, start = len(keys), len(keys) + 1  # the empty context, and the opening mark alone
    contexts = np.where(orders == 1, root, np.where(opening & (orders == 2), start, contexts))
    extended = np.bincount(shorter[orders > 1], minlength=len(keys))
    counts = np.where(opening | (orders == MAX_ORDER), seen, np.maximum(extended, 1))
    counts = counts**_CONTINUATION_SHARE * seen ** (1 - _CONTINUATION_SHARE)
    discounts = np.minimum(_GRAM_DISCOUNT * np.sqrt(counts), _MOST_DISCOUNT)
    totals = np.bincount(contexts, counts, start + 1)
    probs, weights = np.full(len(keys), np.exp(UNSEEN_CHARACTER)), np.zeros(start + 1)
    for order in range(1, MAX_ORDER + 1):
        grams = np.flatnonzero(orders == order)
        context = contexts[grams]
        lower = probs[shorter[grams]] if order > 1 else np.exp(UNSEEN_CHARACTER)
        own = (counts[grams] - discounts[grams]) / totals[context]
        if order > 1:
            gain = seen[grams] * np.log1p(own / lower) / len(vocabulary.amounts)
            own[gain < least_gain] = 0
        back_off = 1 - np.bincount(context, own, start + 1) if order > 1 else np.ones(start + 1)
        probs[grams] = own + back_off[context] * lower
        weights[grams] += np.log(probs[grams] / (back_off[context] * lower))
        weights += np.log(back_off)
    # Every word has one closing mark, which so carries what every word must pay.
    closing = np.searchsorted(keys, occurrences[0, occurrences[3] == 1][-1])
    weights[closing] += weights[start] + np.log(unlisted)
    return keys, weights[:root]


@kernel
def _link_grams(words: Words) -> Array:
    """For every n-gram of every word: its key, the keys without its last and without its first
    unit, its length, and whether it begins with the opening mark."""
    links = np.zeros((5, (len(words.units) + len(words.keys)) * MAX_ORDER), np.uint32)
    keys = np.empty(MAX_GRAMS, np.uint32)
    done = 0
    for word in range(len(words.keys)):
        count = gram_keys(words, word, keys)
        previous = start = position = 0
        while start < count:
            orders = min(position + 2, MAX_ORDER)
            for order in range(1, orders + 1):
                links[0, done] = keys[start + order - 1]
                if order > 1:
                    links[1, done] = keys[previous + order - 2]
                    links[2, done] = keys[start + order - 2]
                links[3, done] = order
                links[4, done] = order == position + 2
                done += 1
            previous, start, position = start, start + orders, position + 1
    return links[:, :done]


@kernel
def _spell_all(words: Words, sorted_keys: Array, weights: Array) -> Array:
    """Each word's log probability under one character model."""
    log_probs = np.empty(len(words.keys))
    keys = np.empty(MAX_GRAMS, np.uint32)
    for word in range(len(words.keys)):
        total = (words.bounds[word + 1] - words.bounds[word] + 1.0) * UNSEEN_CHARACTER
        for key in keys[: gram_keys(words, word, keys)]:
            at = min(np.searchsorted(sorted_keys, key), len(sorted_keys) - 1)
            total += weights[at] if sorted_keys[at] == key else 0.0
        log_probs[word] = total
    return log_probs


@kernel
def _script_keys(scripts: Array) -> Array:
    keys = np.empty(len(scripts), np.uint32)
    for at in range(len(scripts)):
        keys[at] = script_key(scripts[at])
    return keys
