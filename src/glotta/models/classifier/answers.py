"""The kernels that answer from a `spelling` model: a language for each text, or its spans."""

from typing import NamedTuple

import numpy as np

from glotta.kernels import Array, float32, inner, int64, lean_kernel
from glotta.kernels.pinned import pin, untouched
from glotta.models.classifier.rows import SPARE_PER_ROW, fetch_rows, fetch_slots, find_rows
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
    BLOCK,
    KEPT_SPELLINGS,
    MOST_RIVALS,
    NO_COLUMN,
    VoteTables,
    VoteTally,
    vote,
)
from glotta.text.features import MAX_GRAMS, UNFOLDED, Words, add_words
from glotta.text.folding import MAX_PARTS

LAG = 2


class Room(NamedTuple):
    """Where one call works."""

    tally: VoteTally
    words: Words
    firsts: Array  # each text's first word,
    offsets: Array  # and first character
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
    return pin(
        Room(
            pin(tally),
            pin(Words(*(untouched(most, np.uint32) for _ in Words._fields))),
            untouched(size + 1, np.int64),
            untouched(size + 1, np.int64),
            untouched(size, np.uint32),
            untouched(most, np.int64),
            *(untouched(most, np.int32) for _ in range(4)),
        )
    )


@inner
def read_ahead(
    tables: VoteTables, room: Room, codes: Array, lengths: Array, ends: Array, text: int
) -> int:
    """Get two texts ahead of this one, so that memory answers while there is other work to do.

    It splits the second, and finds the rows of the first. Call it for each text from -LAG on. It
    gives UNFOLDED, or else 0.
    """
    firsts, offsets, keys = room.firsts, room.offsets, room.words.keys
    if text == -LAG:
        for row in range(KEPT_SPELLINGS):
            room.tally.memo[row] = -1
    if 0 <= text + 1 < len(lengths):
        first, end = firsts[text + 1], firsts[text + 2]
        find_rows(tables.lexicon, keys[first:end], room.found[first:end])
        fetch_rows(tables.lexicon, room.found[first : min(first + BLOCK, end)])
    second = text + LAG
    if second < len(lengths):
        offsets[second + 1] = offsets[second] + lengths[second]
        own, first = codes[offsets[second] : offsets[second + 1]], firsts[second]
        end = add_words(tables.folding, own, room.words, first, ends, room.spare)
        if end == UNFOLDED:
            return UNFOLDED
        firsts[second + 1] = end
        fetch_slots(tables.lexicon, keys[first:end])
    return 0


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
    tally, words = room.tally, room.words
    found, firsts, starts = room.found, room.firsts, room.starts
    for text in range(-LAG, len(lengths)):
        if read_ahead(tables, room, codes, lengths, room.ends[:0], text) == UNFOLDED:
            return UNFOLDED
        if text < 0:
            continue
        first, end, shares = firsts[text], firsts[text + 1], probabilities[text]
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
    firsts = room.firsts
    for text in range(-LAG, len(lengths)):
        if read_ahead(tables, room, codes, lengths, room.ends, text) == UNFOLDED:
            return UNFOLDED
        if text < 0:
            continue
        done, first, end = bounds[text], firsts[text], firsts[text + 1]
        own = codes[room.offsets[text] : room.offsets[text + 1]]
        room.cuts[first] = room.costs[first] = 0
        by_word = room.ends[first:end], room.costs[first:end], room.cuts[first:end]
        price_gaps(tables.folding, own, *by_word)
        bounds[text + 1] = done + _write_spans(
            tables, judge, room, first, end, len(own), spans[done:], probabilities[done:]
        )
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
