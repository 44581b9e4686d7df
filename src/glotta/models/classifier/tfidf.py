"""The scorer for topics, intents and tags: a weight for each feature and label.

A text is the TF-IDF of its words and word pairs, scaled to length 1. Each word also passes its
value on to its character n-grams, shared out by their idf. For a word that training met, the
n-grams' rows are *folded* into its own, so most words cost one row. The text's word vector stands
beside these.
"""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, each, float32, inner, int32, kernel, lazy_kernel, uint64
from glotta.kernels.operations import prefetch
from glotta.models.classifier.lexicon import UNKNOWN, find_all, frozen, index, places_in
from glotta.models.classifier.scorer import Scorer
from glotta.models.classifier.softmax import write_best, write_no_answer
from glotta.models.classifier.tagging import Tagging, write_tags
from glotta.models.classifier.terms import (
    TermTally,
    add_up,
    count_terms,
    long_grams,
    seconds_to_classify,
    tally_for,
)
from glotta.models.classifier.vectors import WordVectors, add_products, embed
from glotta.models.file import ModelFile
from glotta.text.features import MAX_GRAMS, MAX_ORDER, UNFOLDED, Words, split, split_texts
from glotta.text.folding import folding

_PAIR_WEIGHT, _GRAM_WEIGHT, _SHORTEST_GRAM = range(3)
_WAITING = 256


@dataclass(frozen=True)
class Weighting:
    """How a text becomes numbers. A weight of 0 leaves that kind of feature out."""

    unseen_idf: float  # of a word or an n-gram that the model lacks
    pair_weight: float
    gram_weight: float
    shortest_gram: int
    vector_weight: float

    @classmethod
    def read(cls, file: ModelFile) -> Self:
        found = cls(**file.settings["weighting"])
        if not (
            all(0 <= value < 1e3 for value in asdict(found).values())
            and found.unseen_idf > 0
            and found.shortest_gram in range(1, MAX_ORDER + 1)
        ):
            raise ModelError("its settings are out of range")
        return found


class TfidfTables(NamedTuple):
    """A model as the kernels read it."""

    slots: Array  # of the features, and after them of the vectors
    # For each feature: its idf, negative if its row is folded; that times its row's scale; and its
    # row of vectors. Two last rows stand for an unseen word or n-gram, and an unseen pair.
    factors: Array
    weights: Array
    constants: Array
    vector_rows: Array
    vector_scales: Array
    vector_weights: Array


class Workspace(NamedTuple):
    """What the kernels know of the text in hand."""

    features: Array  # of each term
    vector_terms: Array  # each term's row of vectors
    vector: Array
    gram_keys: Array
    gram_features: Array
    rows: Array  # of weights, that wait to be added
    amounts: Array


class TfidfScorer(Scorer):
    """Reads the arrays of an `all` or `words` model and holds the arguments of its kernel."""

    def __init__(self, file: ModelFile, label_count: int) -> None:
        weighting, vectors = Weighting.read(file), WordVectors.read(file)
        keys = file.array("keys", np.uint32, None)
        idf, scales = (file.array(name, np.float32, len(keys)) for name in ("idf", "scales"))
        dense = file.array("vector_weights", np.float32, label_count, vectors.rows.shape[1])
        if not (((idf > 0) & (idf < 1e6) & (abs(scales) < 1e6)).all() and (abs(dense) < 1e6).all()):
            raise ModelError("its weights are out of range")
        signed = np.where(file.array("folded", np.bool_, len(keys)), -idf, idf)
        vector_rows = np.full(len(keys) + 1, UNKNOWN)  # the last takes those that are no feature
        vector_rows[places_in(keys, vectors.keys)] = np.arange(len(vectors.keys))
        unseen = [[weighting.unseen_idf * weight, 0, -1] for weight in (1, weighting.pair_weight)]
        factors = np.stack([signed, idf * scales, vector_rows[:-1]], axis=1)
        self._tables = TfidfTables(
            index(np.append(keys, vectors.keys)),
            np.vstack([factors, unseen], dtype=np.float32),
            frozen(file.array("weights", np.int8, len(keys), label_count)),
            np.array(
                [weighting.pair_weight, weighting.gram_weight, weighting.shortest_gram], np.float32
            ),
            vectors.rows,
            vectors.scales,
            frozen(dense),
        )
        tagging = Tagging.read(file, label_count)
        self.folding, self._kernel = folding(letters_only=False), _predict
        self._arguments = (
            *self._tables,
            frozen(file.array("bias", np.float32, label_count)),
            tagging.coefficients() if tagging else np.empty(0, np.float32),
        )

    def weigh_words(self, text: str, words: list[str], label: int, rival: int) -> Array:
        logits = _logits_by_word(self._tables, *split([text], self.folding))
        return np.asarray(logits[:, label] - logits[:, rival] * (rival != label))


@kernel
def _workspace(tables: TfidfTables, tally: TermTally) -> Workspace:
    terms, vector = len(tally.keys), np.empty(tables.vector_rows.shape[1], np.float32)
    grams = np.empty(MAX_GRAMS + MAX_ORDER, np.uint32), np.empty(MAX_GRAMS, np.int32)
    waiting = np.empty(_WAITING + MAX_GRAMS + 1, np.uint32)
    amounts = np.empty(max(len(waiting), terms), np.float32)
    return Workspace(
        np.empty(terms, np.int32), np.empty(terms, np.int32), vector, *grams, waiting, amounts
    )


@inner
def _look_up(
    tables: TfidfTables, words: Words, first: int, end: int, tally: TermTally, room: Any
) -> Any:
    """Find a text's terms and its vector. Gives `count_terms`, and the scales of both sums."""
    factors, weights, constants = tables.factors, tables.weights, tables.constants
    word_count, count = count_terms(words.keys, first, end, constants[_PAIR_WEIGHT] > 0, tally)
    features, rows, tf = room.features[:count], room.vector_terms[:count], tally.tf
    find_all(tables.slots, tally.keys[:count], features)
    known = len(weights)
    for term in range(count):
        feature = features[term]
        rows[term] = max(feature - known, -1)
        features[term] = (
            feature if uint64(feature) < uint64(known) else known + (term >= word_count)
        )
        prefetch(factors, 3 * features[term])
        prefetch(weights, features[term] * weights.shape[1])
    square, vector_scale = float32(0), float32(0)
    for term in range(count):
        own = factors[uint64(features[term])]
        square += (tf[term] * own[0]) * (tf[term] * own[0])
        rows[term] = max(rows[term], int32(own[2]))
    if len(room.vector):
        table = tables.vector_rows, tables.vector_scales
        vector_scale = embed(*table, rows, tf, room.amounts, room.vector)
    return word_count, count, float32(1) / np.sqrt(square), vector_scale


@inner
def _add_terms(
    tables: TfidfTables,
    words: Words,
    tally: TermTally,
    room: Any,
    span: Any,
    scale: Any,
    logits: Array,
) -> None:
    """Add the rows of the terms from span[0] to span[1]. Those before span[2] are words."""
    factors, constants, rows, amounts = tables.factors, tables.constants, room.rows, room.amounts
    size = 0
    for term in range(span[0], span[1]):
        feature, value = uint64(room.features[uint64(term)]), tally.tf[uint64(term)] * scale
        rows[uint64(size)], amounts[uint64(size)] = feature, value * factors[feature, 1]
        size += feature < uint64(len(tables.weights))
        if (term < span[2]) & (factors[feature, 0] > 0) & (constants[_GRAM_WEIGHT] > 0):
            value *= factors[feature, 0]
            size = _list_grams(tables, words, tally.words[term], room, value, size)
        if size >= _WAITING or term == span[1] - 1:
            add_up(tables.weights, rows[:size], amounts[:size], logits)
            size = 0


@inner
def _list_grams(
    tables: TfidfTables, words: Words, word: int, room: Any, value: Any, size: int
) -> int:
    """Put a word's n-grams after the `size` rows that wait, and give the new number."""
    factors, constants, rows, amounts = tables.factors, tables.constants, room.rows, room.amounts
    count = long_grams(words, word, int(constants[_SHORTEST_GRAM]), room.gram_keys)
    features = room.gram_features[:count]
    find_all(tables.slots, room.gram_keys[:count], features)
    for found in features:
        prefetch(factors, 3 * found)
        prefetch(tables.weights, found * tables.weights.shape[1])
    square, first = float32(0), size
    for found in features:
        feature = min(uint64(found), uint64(len(tables.weights)))
        rows[uint64(size)], amounts[uint64(size)] = feature, factors[feature, 1]
        size += feature < uint64(len(tables.weights))
        square += factors[feature, 0] * factors[feature, 0]
    value *= constants[_GRAM_WEIGHT] / np.sqrt(square)
    for at in range(first, size):
        amounts[uint64(at)] *= value
    return size


@lazy_kernel(seconds_to_classify)
def _predict(
    table: Array,
    codes: Array,
    lengths: Array,
    bias: Array,
    labels: Array,
    probabilities: Array,
    *arrays: Any,
) -> int:
    words, firsts = split_texts(table, codes, lengths, lengths[:0])
    if firsts[-1] == UNFOLDED:
        return UNFOLDED
    tables, own_bias, tagging = TfidfTables(*arrays[:7]), arrays[7], arrays[8]
    tally = tally_for(firsts)
    room, logits, spare = _workspace(tables, tally), np.empty_like(bias), np.empty_like(bias)
    start = own_bias if len(tagging) else bias  # a tag is as likely whatever is excluded
    outputs = logits, spare, labels, probabilities
    _answer_all(tables, words, firsts, tally, room, (start, bias, tagging), outputs)
    return 0


@inner
def _answer_all(
    tables: TfidfTables,
    words: Words,
    firsts: Array,
    tally: TermTally,
    room: Any,
    given: Any,
    outputs: Any,
) -> None:
    start, bias, tagging = given
    logits, spare, labels, probabilities = outputs
    for text in range(len(firsts) - 1):
        first, end = firsts[text], firsts[text + 1]
        if first == end:
            write_no_answer(labels[text], probabilities[text])
            continue
        word_count, count, scale, _ = _look_up(tables, words, first, end, tally, room)
        for label in each(len(logits)):
            logits[label] = start[label]
        _add_terms(tables, words, tally, room, (0, count, word_count), scale, logits)
        add_products(tables.vector_weights, room.vector, logits)
        if len(tagging):
            write_tags(logits, tagging, bias, labels[text], probabilities[text])
        else:
            write_best(logits, spare, labels[text], probabilities[text])


@lazy_kernel(lambda _tables, words, _firsts: 2e-3 * len(words.keys))
def _logits_by_word(tables: TfidfTables, words: Words, firsts: Array) -> Array:
    """What each word of one text adds. A pair counts for its second word."""
    tally, end = tally_for(firsts), firsts[1]
    room, logits = _workspace(tables, tally), np.zeros((end, tables.weights.shape[1]), np.float32)
    word_count, count, scale, vector_scale = _look_up(tables, words, 0, end, tally, room)
    vector, found = room.vector, np.empty(count, np.int32)
    find_all(tables.slots, tally.keys[:count], found)
    for term in range(count):
        own = logits[min(tally.words[term], end - 1)]
        _add_terms(tables, words, tally, room, (term, term + 1, word_count), scale, own)
        row = max(found[term] - len(tables.weights), int32(tables.factors[room.features[term], 2]))
        if row >= 0:
            amount = vector_scale * tally.tf[term] * tables.vector_scales[row]
            for axis in each(len(vector)):
                vector[axis] = amount * tables.vector_rows[row, axis]
            add_products(tables.vector_weights, vector, own)
    return logits
