"""The kernels that answer from a `spelling` model: a language for each text, or its spans."""

from typing import NamedTuple

import numpy as np

from glotta.kernels import Array, float32, inner, int64, lean_kernel
from glotta.kernels.pinned import pin, untouched
from glotta.models.classifier.rows import SPARE_PER_ROW, fetch_rows, find_rows
from glotta.models.classifier.softmax import softmax, write_best, write_no_answer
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
from glotta.text.features import MAX_GRAMS, UNFOLDED, Words, split_into
from glotta.text.folding import MAX_PARTS


class Room(NamedTuple):
    """Where one call works."""

    tally: VoteTally
    words: Words
    firsts: Array  # for each text
    spare: Array  # for each character
    # For each word.
    found: Array
    ends: Array
    costs: Array
    cuts: Array
    starts: Array


def room_for(size: int, width: int) -> Room:
    """Room for so many characters and texts. Pages that stay untouched cost nothing."""
    scores, total, shares, kept, mixture = np.zeros((5, width), np.float32)
    bonus, votes, revised, listed, entry = np.zeros((5, width), np.int16)
    tally = VoteTally(
        scores, bonus, votes, total, revised, listed, entry, shares, kept, mixture,
        holders=np.zeros(width, np.int32),
        spelled=np.zeros((KEPT_SPELLINGS, width), np.int16),
        memo=np.full(KEPT_SPELLINGS + 1, -1, np.int64),
        keys=np.zeros(MAX_GRAMS, np.uint32),
        slots=np.zeros(MAX_GRAMS, np.int64),
        spare=np.zeros(MAX_GRAMS * SPARE_PER_ROW, np.int32),
        rivals=np.zeros(MOST_RIVALS + 1, np.int32),
    )  # fmt: skip
    most = size * MAX_PARTS + 2
    kinds = 2 * [np.int64] + 3 * [np.int32]
    return pin(
        Room(
            pin(tally),
            pin(Words(*(untouched(most, np.uint32) for _ in Words._fields))),
            untouched(size + 1, np.int64),
            untouched(size, np.uint32),
            *(untouched(most, kind) for kind in kinds),
        )
    )


@inner
def read_words(tables: VoteTables, room: Room, codes: Array, lengths: Array, ends: Array) -> int:
    """Split the texts and find their words' rows. Gives the number of words, or UNFOLDED."""
    count = split_into(tables.folding, codes, lengths, ends, room.words, room.firsts, room.spare)
    find_rows(tables.lexicon, room.words.keys[: max(count, 0)], room.found)
    for row in range(KEPT_SPELLINGS):
        room.tally.memo[row] = -1
    return count


@lean_kernel
def predict(
    tables: VoteTables,
    judge: Judge,
    room: Room,
    codes: Array,
    lengths: Array,
    columns: Array,
    probabilities: Array,
) -> int:
    """Write each text's best columns and their probabilities, as `write_best` does."""
    if read_words(tables, room, codes, lengths, room.ends[:0]) == UNFOLDED:
        return UNFOLDED
    tally, words = room.tally, room.words
    found, firsts, starts = room.found, room.firsts, room.starts
    for text in range(len(lengths)):
        first, end, shares = firsts[text], firsts[text + 1], probabilities[text]
        fetch_rows(tables.lexicon, found[end : firsts[min(text + 2, len(lengths))]])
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
            keep_best_ways(judge, tally, tally.scores, 0.0)
            write_best(tally.scores, tally.shares, columns[text], shares)
            if columns.shape[1] and judge.labels[columns[text, 0]] == judge.labels[shown]:
                columns[text, 0] = shown
            for extra in range(judge.label_count, 0 if columns.shape[1] else len(judge.labels)):
                shares[judge.labels[extra]] += tally.shares[extra]
            for at in range(len(shares)):
                shares[at] *= float32(verdict.fit)
    return 0


@lean_kernel
def find_spans(
    tables: VoteTables,
    judge: Judge,
    room: Room,
    codes: Array,
    lengths: Array,
    spans: Array,
    probabilities: Array,
    bounds: Array,
) -> int:
    """Write the spans of all the texts, as rows of start, end and column; their probabilities; and
    the number of each text's first span, followed by their count."""
    if read_words(tables, room, codes, lengths, room.ends) == UNFOLDED:
        return UNFOLDED
    offset, firsts = 0, room.firsts
    for text in range(len(lengths)):
        done, first, end = bounds[text], firsts[text], firsts[text + 1]
        fetch_rows(tables.lexicon, room.found[end : firsts[min(text + 2, len(lengths))]])
        own = codes[offset : offset + lengths[text]]
        room.cuts[first] = room.costs[first] = 0
        by_word = room.ends[first:end], room.costs[first:end], room.cuts[first:end]
        price_gaps(tables.folding, own, *by_word)
        bounds[text + 1] = done + _write_spans(
            tables, judge, room, first, end, len(own), spans[done:], probabilities[done:]
        )
        offset += lengths[text]
    return 0


@inner
def _write_spans(
    tables: VoteTables,
    judge: Judge,
    room: Room,
    first: int,
    end: int,
    length: int,
    spans: Array,
    probabilities: Array,
) -> int:
    """Judge each stretch of one text, join neighbours that agree, and count the spans."""
    tally, words, found = room.tally, room.words, room.found
    costs, cuts, starts = room.costs, room.cuts, room.starts
    spans[0, 0], spans[0, 1], spans[0, 2], probabilities[0] = 0, length, NO_COLUMN, 0
    place = find_switches(tables, tally, words, found, first, end, judge.prior, costs, starts)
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
                keep_best_ways(judge, tally, tally.scores, 0.0)
                softmax(tally.scores, tally.shares)
                chance *= min(tally.shares[best], 1)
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
