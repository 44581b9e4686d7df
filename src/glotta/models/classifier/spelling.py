"""The scorer for languages: a `spelling` model's arrays, and the kernels that answer from them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, float32, inner, int64, kernel
from glotta.models.classifier.fit import MEASURES, NORMS, OUTCOMES
from glotta.models.classifier.rows import (
    LINE,
    SPARE_PER_ROW,
    Rows,
    fetch_rows,
    find_rows,
    read_rows,
)
from glotta.models.classifier.softmax import EXCLUDED, softmax, write_best, write_no_answer
from glotta.models.classifier.switches import find_switches, price_gaps
from glotta.models.classifier.verdict import (
    Judge,
    Verdict,
    decide,
    is_settled,
    keep_best_ways,
    look_closer,
    may_be_mixed,
    share_out,
    way_written,
)
from glotta.models.classifier.votes import (
    KEPT_SPELLINGS,
    MOST_RIVALS,
    NO_COLUMN,
    VoteTables,
    VoteTally,
    vote,
)
from glotta.models.file import ModelFile
from glotta.text.features import (
    MAX_GRAMS,
    UNFOLDED,
    Words,
    encode_all,
    measure,
    split_texts,
)
from glotta.text.folding import MAX_PARTS, folding

_LONE_WORD = -8.0


class SpellingScorer:
    """Reads the arrays of a `spelling` model and holds the arguments of its kernels.

    They answer with columns, and `owners` gives each column's label.
    """

    letters_only = True
    no_answer = "und"

    def __init__(self, file: ModelFile, label_count: int) -> None:
        extras = file.array("owners", np.int32, None)
        if not ((extras >= 0) & (extras < label_count)).all():
            raise ModelError("a column belongs to no label")
        self.owners = np.concatenate([np.arange(label_count, dtype=np.int32), extras])
        self._label_count, columns = label_count, len(self.owners)
        logit_scale = file.array("sharpness", np.float32, 2)
        if not ((logit_scale >= 0) & (logit_scale <= 10)).all():
            raise ModelError("its calibration is out of range")
        self.lenient = bool(file.settings.get("lenient"))

        def optional(name: str, dtype: type, absent: int, *shape: Any) -> Array:
            if name not in file.arrays:
                return np.zeros((absent, *shape[1:]), dtype)
            if not (np.abs(array := np.array(file.array(name, dtype, *shape))) < 1e6).all():
                raise ModelError(f"its array {name!r} is out of range")
            return array

        network = optional("fit", np.float32, 0, None, MEASURES + 1 + OUTCOMES)
        norms = optional("norms", np.float32, 0, columns, NORMS)
        if len(network) > LINE or (len(network) and not len(norms)):
            raise ModelError("its array 'fit' is too large, or has no norms")
        network = network.T.copy()
        tables = *read_rows(file, "words", columns), *read_rows(file, "grams", columns)
        by_column = np.zeros((3, tables[2].shape[1]), np.float32)
        priors, offsets, unlisted = by_column[:, :columns]
        by_column[0] = EXCLUDED
        offsets[:] = optional("offsets", np.float32, columns, columns)
        priors[:] = file.array("bias", np.float32, label_count)[self.owners] + offsets
        unlisted[:] = file.array("unlisted", np.float32, columns)
        self.kernel: Callable[..., int] = _predict
        # Plain arrays, since Numba is slow to find the type of a named tuple at each call.
        shared = (
            *tables,
            self.owners,
            by_column,
            norms,
            optional("neighbours", np.int32, 0, None, 2),
        )
        lone_word = _LONE_WORD if self.lenient else 0.0
        self.arguments: tuple[Any, ...] = (*shared, network, *logit_scale.tolist(), lone_word)
        self._votes_alone: tuple[Any, ...] = (
            *shared,
            network[:, :0].copy(),
            *logit_scale.tolist(),
            0.0,
        )

    def weigh_words(self, text: str, words: list[str], label: int, rival: int) -> Array:
        """What each word adds to the lead of one column's label over another's."""
        distinct, places = np.unique(np.array(words, object), return_inverse=True)
        bias = np.full(self._label_count, EXCLUDED)
        bias[self.owners[[label, rival]]] = 0
        found, shares = np.empty((len(distinct), 2), np.int32), np.empty((len(distinct), 2), "f4")
        texts, table = distinct.tolist(), folding(True, self.lenient).table
        _predict(table, encode_all(texts), measure(texts), bias, found, shares, *self._votes_alone)
        signs = np.where(self.owners[found[:, 0]] == self.owners[label], 1, -1)
        return np.asarray((-np.diff(np.log(shares.clip(1e-12)))[:, 0] * signs)[places])


@kernel
def set_up(words: Words, bias: Array, model: Any) -> tuple[VoteTables, VoteTally, Judge, Array]:
    """All that is needed to judge some words, from a scorer's `arguments`; and the words' slots."""
    lexicon, grams = Rows(model[0], model[1], model[2]), Rows(model[3], model[4], model[5])
    owners, by_column, norms, neighbours, network, logit_scale, damping, lone_word = model[6:]
    width = by_column.shape[1]
    floats = np.empty((6, width), np.float32)
    shorts = np.empty((5 + KEPT_SPELLINGS, width), np.int16)
    longs = np.empty(KEPT_SPELLINGS + 1 + MAX_GRAMS + len(words.keys), np.int64)
    memo, slots = longs[: KEPT_SPELLINGS + 1], longs[KEPT_SPELLINGS + 1 :][:MAX_GRAMS]
    found = longs[len(memo) + len(slots) :]
    ints = np.empty(width + MOST_RIVALS + 1 + MAX_GRAMS * SPARE_PER_ROW, np.int32)
    holders, rivals = ints[:width], ints[width:][: MOST_RIVALS + 1]
    memo[:] = -1
    tally = VoteTally(
        floats[0], shorts[0], shorts[1], floats[1], shorts[2], shorts[3], shorts[4], shorts[5:],
        memo, np.empty(MAX_GRAMS, np.uint32), slots, ints[width + len(rivals) :], rivals,
    )  # fmt: skip
    column_bias, narrowed = floats[2], False
    for label in range(len(bias)):
        column_bias[label] = bias[label] + by_column[1, label]
        narrowed |= bias[label] <= EXCLUDED
    for column in range(len(bias), width):
        is_used = column < len(owners)
        column_bias[column] = bias[owners[column]] + by_column[1, column] if is_used else EXCLUDED
    judge = Judge(
        owners, len(bias), by_column[0], column_bias, narrowed, norms, network, neighbours,
        floats[3], floats[4], floats[5], holders,
    )  # fmt: skip
    find_rows(lexicon, words.keys, found)
    tables = VoteTables(lexicon, grams, by_column[2], logit_scale, damping, lone_word)
    return tables, tally, judge, found


@kernel
def _predict(
    table: Array,
    codes: Array,
    lengths: Array,
    bias: Array,
    columns: Array,
    probabilities: Array,
    word_slots: Array,
    word_entries: Array,
    word_dense: Array,
    gram_slots: Array,
    gram_entries: Array,
    gram_dense: Array,
    owners: Array,
    by_column: Array,
    norms: Array,
    neighbours: Array,
    network: Array,
    logit_scale: float,
    damping: float,
    lone_word: float,
) -> int:
    model = (  # named one by one, since `*model` adds a microsecond to each call
        word_slots, word_entries, word_dense, gram_slots, gram_entries, gram_dense,
        owners, by_column, norms, neighbours, network, logit_scale, damping, lone_word,
    )  # fmt: skip
    words, firsts = split_texts(table, codes, lengths, lengths[:0])
    if firsts[-1] == UNFOLDED:
        return UNFOLDED
    tables, tally, judge, found = set_up(words, bias, model)
    starts = np.empty(len(found), np.int32)
    _answer_all(tables, tally, judge, words, found, firsts, starts, columns, probabilities)
    return 0


@inner
def _answer_all(
    tables: VoteTables,
    tally: VoteTally,
    judge: Judge,
    words: Words,
    found: Array,
    firsts: Array,
    starts: Array,
    columns: Array,
    probabilities: Array,
) -> None:
    for text in range(len(firsts) - 1):
        first, end, shares = firsts[text], firsts[text + 1], probabilities[text]
        fetch_rows(tables.lexicon, found[end : firsts[min(text + 2, len(firsts) - 1)]])
        winner = vote(tables, tally, words, found, first, end, judge.bias)
        verdict = Verdict(winner.column, 1.0, winner.certain)
        if not is_settled(tally, judge, words, found, first, end, winner):
            verdict = look_closer(tables, tally, judge, words, found, first, end, winner)
            if may_be_mixed(tables, found[first:end], verdict):
                verdict = share_out(tables, tally, judge, words, found, first, end, verdict, starts)
        if verdict.column == NO_COLUMN:
            write_no_answer(columns[text], shares)
            continue
        shown = way_written(tables, tally, judge, words, first, end, verdict.column)
        if verdict.certain and columns.shape[1] == 1:
            columns[text, 0], shares[0] = shown, verdict.fit
        else:
            keep_best_ways(judge, tally.scores, 0.0)
            write_best(tally.scores, judge.shares, columns[text], shares)
            if columns.shape[1] and judge.labels[columns[text, 0]] == judge.labels[shown]:
                columns[text, 0] = shown
            for extra in range(judge.label_count, 0 if columns.shape[1] else len(judge.labels)):
                shares[judge.labels[extra]] += judge.shares[extra]
            for at in range(len(shares)):
                shares[at] *= float32(verdict.fit)


@kernel
def find_spans(
    table: Array, codes: Array, lengths: Array, bias: Array, *model: Any
) -> tuple[Array, Array, Array]:
    """The spans of all the texts, as rows of start, end and column; their probabilities; and the
    number of each text's first span followed by their count, which may be UNFOLDED."""
    ends = np.empty(len(codes) * MAX_PARTS + 1, np.int64)
    words, firsts = split_texts(table, codes, lengths, ends)
    room = 0 if firsts[-1] == UNFOLDED else len(words.keys) + len(lengths)
    spans, probabilities = np.empty((room, 3), np.int32), np.empty(room, np.float32)
    if firsts[-1] == UNFOLDED:
        return spans, probabilities, firsts
    tables, tally, judge, found = set_up(words, bias, model)
    by_word, bounds = np.zeros((3, len(found)), np.int32), np.zeros_like(firsts)
    offset = 0
    for text in range(len(lengths)):
        done, first, end = bounds[text], firsts[text], firsts[text + 1]
        fetch_rows(tables.lexicon, found[end : firsts[min(text + 2, len(lengths))]])
        own = codes[offset : offset + lengths[text]]
        price_gaps(table, own, ends[first:end], by_word[0, first:end], by_word[1, first:end])
        bounds[text + 1] = done + _write_spans(
            tables, tally, judge, words, found, first, end, by_word, len(own),
            spans[done:], probabilities[done:],
        )  # fmt: skip
        offset += lengths[text]
    return spans[: bounds[-1]], probabilities[: bounds[-1]], bounds


@inner
def _write_spans(
    tables: VoteTables,
    tally: VoteTally,
    judge: Judge,
    words: Words,
    found: Array,
    first: int,
    end: int,
    by_word: Array,
    length: int,
    spans: Array,
    probabilities: Array,
) -> int:
    """Judge each stretch of one text, join neighbours that agree, and count the spans."""
    costs, cuts, starts = by_word[0], by_word[1], by_word[2]
    spans[0, 0], spans[0, 1], spans[0, 2], probabilities[0] = 0, length, NO_COLUMN, 0
    place = find_switches(
        tables, tally, words, found, first, end, judge.prior, costs, judge.holders, starts
    )
    count, last_label = 0, NO_COLUMN
    for at in range(place, end):
        start, stop = int64(starts[at]), int64(starts[at + 1] if at + 1 < end else end)
        column, chance, certain = decide(tables, tally, judge, words, found, start, stop)
        label = judge.labels[column] if column != NO_COLUMN else NO_COLUMN
        if column == NO_COLUMN:
            chance = 0
        else:
            best, column = column, way_written(tables, tally, judge, words, start, stop, column)
            if not certain:
                keep_best_ways(judge, tally.scores, 0.0)
                softmax(tally.scores, judge.shares)
                chance *= min(judge.shares[best], 1)
        left, right = cuts[start], cuts[stop] if stop < end else length
        if count and (label == last_label or left == right):
            span = spans[count - 1]
            share = (right - left) / max(right - span[0], 1)
            probabilities[count - 1] += share * (chance - probabilities[count - 1])
            span[1], span[2] = right, column if share > 0.5 else span[2]
        else:
            spans[count, 0], spans[count, 1], spans[count, 2] = left, right, column
            probabilities[count], count, last_label = chance, count + 1, label
    return max(count, int(length > 0))
