"""The scorer for topics, intents and tags: a weight for each feature and label.

A text is the TF-IDF of its words and word pairs, scaled to length 1. Each word also passes its
value on to its character n-grams, shared out by their idf. For a word that training met, the
n-grams' rows are *folded* into its own, so most words cost one row. The text's word vector stands
beside these.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, float32, inner, kernel, prefetch, uint64
from glotta.models.classifier.lexicon import find_all, frozen, index
from glotta.models.classifier.softmax import write_best, write_no_answer
from glotta.models.classifier.tagging import Tagging, write_tags
from glotta.models.classifier.terms import Tally, count_terms, long_grams, tally_for
from glotta.models.classifier.vectors import WordVectors, add_products, embed
from glotta.models.file import ModelFile
from glotta.text.features import MAX_GRAMS, MAX_ORDER, UNFOLDED, Words, split, split_texts
from glotta.text.folding import folding

_UNSEEN_WORD, _UNSEEN_PAIR, _GRAM_WEIGHT, _SHORTEST_GRAM = range(4)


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


class Tables(NamedTuple):
    """A model as the kernels read it."""

    slots: Array
    factors: Array  # for each feature: its idf, negative if its row is folded, and its row's scale
    weights: Array
    constants: Array
    vector_slots: Array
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


class TfidfScorer:
    """Reads the arrays of an `all` or `words` model and holds the arguments of its kernel."""

    letters_only = False
    no_answer = ""

    def __init__(self, file: ModelFile, label_count: int) -> None:
        weighting, vectors = Weighting.read(file), WordVectors.read(file)
        keys = file.array("keys", np.uint32, None)
        idf, scales = (file.array(name, np.float32, len(keys)) for name in ("idf", "scales"))
        dense = file.array("vector_weights", np.float32, label_count, vectors.rows.shape[1])
        if not (((idf > 0) & (idf < 1e6) & (abs(scales) < 1e6)).all() and (abs(dense) < 1e6).all()):
            raise ModelError("its weights are out of range")
        signed = np.where(file.array("folded", np.bool_, len(keys)), -idf, idf)
        unseen = weighting.unseen_idf, weighting.unseen_idf * weighting.pair_weight
        self._tables = Tables(
            index(frozen(keys)),
            np.stack([signed, scales], axis=1),
            frozen(file.array("weights", np.int8, len(keys), label_count)),
            np.array([*unseen, weighting.gram_weight, weighting.shortest_gram], np.float32),
            index(vectors.keys),
            vectors.rows,
            vectors.scales,
            frozen(dense),
        )
        tagging = Tagging.read(file, label_count)
        self.kernel: Callable[..., int] = _predict
        # Plain arrays, since Numba is slow to find the type of a tuple at each call.
        self.arguments = (
            *self._tables,
            frozen(file.array("bias", np.float32, label_count)),
            tagging.coefficients() if tagging else np.empty(0, np.float32),
        )

    def weigh_words(self, text: str, words: list[str], label: int, rival: int) -> Array:
        """What each word adds to the label's lead over its rival."""
        logits = _logits_by_word(self._tables, *split([text], folding(letters_only=False)))
        return np.asarray(logits[:, label] - logits[:, rival] * (rival != label))


@kernel
def _workspace(tables: Tables, tally: Tally) -> Workspace:
    terms, vector = len(tally.keys), np.empty(tables.vector_rows.shape[1], np.float32)
    grams = np.empty(MAX_GRAMS + MAX_ORDER, np.uint32), np.empty(MAX_GRAMS, np.int32)
    return Workspace(np.empty(terms, np.int32), np.empty(terms, np.int32), vector, *grams)


@inner
def _look_up(tables: Tables, words: Words, first: int, end: int, tally: Tally, room: Any) -> Any:
    """Find a text's terms and its vector. Gives `count_terms`, and the scales of both sums."""
    factors, weights, constants = tables.factors, tables.weights, tables.constants
    word_count, count = count_terms(words.keys, first, end, constants[_UNSEEN_PAIR] > 0, tally)
    features = room.features[:count]
    find_all(tables.slots, tally.keys[:count], features)
    for feature in features:
        prefetch(factors, 2 * feature)
        for label in range(0, min(weights.shape[1], 256), 64):
            prefetch(weights, feature * weights.shape[1] + label)
    vector_scale = float32(0)
    if len(room.vector):
        rows = room.vector_terms[:count]
        find_all(tables.vector_slots, tally.keys[:count], rows)
        vector_scale = embed(tables.vector_rows, tables.vector_scales, rows, tally.tf, room.vector)
    square = float32(0)
    for term in range(count):
        unseen = constants[_UNSEEN_WORD if term < word_count else _UNSEEN_PAIR]
        value = tally.tf[term] * (unseen if features[term] < 0 else factors[features[term], 0])
        square += value * value
    return word_count, count, float32(1) / np.sqrt(square), vector_scale


@inner
def _add_terms(
    tables: Tables, words: Words, tally: Tally, room: Any, span: Any, scale: Any, logits: Array
) -> None:
    """Add the rows of the terms from span[0] to span[1]. Those before span[2] are words."""
    factors, weights, constants = tables.factors, tables.weights, tables.constants
    for term in range(span[0], span[1]):
        feature, idf = room.features[uint64(term)], constants[_UNSEEN_WORD]
        value = tally.tf[uint64(term)] * scale
        if feature >= 0:
            idf, row = factors[uint64(feature), 0], weights[uint64(feature)]
            amount = value * abs(idf) * factors[uint64(feature), 1]
            for label in range(len(logits)):
                logits[label] += amount * float32(row[label])
        if term < span[2] and idf > 0 and constants[_GRAM_WEIGHT] > 0:
            _add_grams(tables, words, tally.words[term], room, value * idf, logits)


@inner
def _add_grams(
    tables: Tables, words: Words, word: int, room: Any, value: Any, logits: Array
) -> None:
    factors, weights, constants = tables.factors, tables.weights, tables.constants
    count = long_grams(words, word, int(constants[_SHORTEST_GRAM]), room.gram_keys)
    features = room.gram_features[:count]
    find_all(tables.slots, room.gram_keys[:count], features)
    square = float32(0)
    for feature in features:
        prefetch(weights, feature * len(logits))
        idf = constants[_UNSEEN_WORD] if feature < 0 else factors[uint64(feature), 0]
        square += idf * idf
    value *= constants[_GRAM_WEIGHT] / np.sqrt(square)
    for feature in features:
        if feature >= 0:
            row = weights[uint64(feature)]
            amount = value * abs(factors[uint64(feature), 0]) * factors[uint64(feature), 1]
            for label in range(len(logits)):
                logits[label] += amount * float32(row[label])


@kernel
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
    tables, own_bias, tagging = Tables(*arrays[:8]), arrays[8], arrays[9]
    tally = tally_for(firsts)
    room, logits, spare = _workspace(tables, tally), np.empty_like(bias), np.empty_like(bias)
    for text in range(len(lengths)):
        first, end = firsts[text], firsts[text + 1]
        if first == end:
            write_no_answer(labels[text], probabilities[text])
            continue
        word_count, count, scale, _ = _look_up(tables, words, first, end, tally, room)
        for label in range(len(logits)):  # a tag's probability is the same whatever is excluded
            logits[label] = own_bias[label] if len(tagging) else bias[label]
        _add_terms(tables, words, tally, room, (0, count, word_count), scale, logits)
        add_products(tables.vector_weights, room.vector, logits)
        if len(tagging):
            write_tags(logits, tagging, bias, labels[text], probabilities[text])
        else:
            write_best(logits, spare, labels[text], probabilities[text])
    return 0


@kernel
def _logits_by_word(tables: Tables, words: Words, firsts: Array) -> Array:
    """What each word of one text adds. A pair counts for its second word."""
    tally, end = tally_for(firsts), firsts[1]
    room, logits = _workspace(tables, tally), np.zeros((end, tables.weights.shape[1]), np.float32)
    word_count, count, scale, vector_scale = _look_up(tables, words, 0, end, tally, room)
    vector = room.vector
    for term in range(count):
        own = logits[min(tally.words[term], end - 1)]
        _add_terms(tables, words, tally, room, (term, term + 1, word_count), scale, own)
        row = room.vector_terms[term] if len(room.vector) else -1
        if row >= 0:
            amount = vector_scale * tally.tf[term] * tables.vector_scales[row]
            for axis in range(len(vector)):
                vector[axis] = amount * tables.vector_rows[row, axis]
            add_products(tables.vector_weights, vector, own)
    return logits
