"""From a stretch of words to its language and how sure that is, or to no language."""

from typing import NamedTuple

import numpy as np

from glotta.kernels import Array, float32, inline, inner, int64, uint32, uint64
from glotta.models.classifier.fit import clearly_fits, judge_fit, measure_fit, stands_out
from glotta.models.classifier.softmax import EXCLUDED, softmax
from glotta.models.classifier.switches import find_switches, has_foreign_run
from glotta.models.classifier.votes import (
    NO_COLUMN,
    VoteTables,
    VoteTally,
    Winner,
    load_bonus,
    scale_for,
    vote,
)
from glotta.text.features import Words, script_of

# A text is clearly in a language that is not allowed if it has this many words, and if that
# language leads the allowed ones by this many nats, and this many more for each word.
_SENTENCE, _CLEAR_LEAD, _CLEAR_LEAD_PER_WORD = 4, 5, 1.25
# Junk is weighed against the known languages alone, since "und" is fair to a missing one too.
_JUNK_ODDS, _LEAST_JUNK = 0.15, 0.001
_OTHER_WAY_LEAD = 3  # nats
_MAY_BE_MIXED = 0.9  # a fit below this is looked into


class Judge(NamedTuple):
    """What turns votes into answers. A model with no `network` trusts its softmax."""

    labels: Array  # the label of each column
    label_count: int
    prior: Array  # each column's bias when all are allowed,
    bias: Array  # and in this call
    narrowed: bool
    norms: Array
    network: Array
    neighbours: Array  # pairs of labels, one of which may stand in for the other


class Verdict(NamedTuple):
    column: int
    fit: float  # the probability that the text is in one of the model's languages
    certain: bool  # that among those it is in this one


@inline
def is_settled(
    tally: VoteTally, judge: Judge, words: Words, found: Array, first: int, end: int, winner: Winner
) -> bool:
    """Whether the vote can stand as it is."""
    if winner.column == NO_COLUMN or judge.network.shape[1] == 0:
        return True
    if judge.narrowed and (_is_rare(judge, winner.column) or tally.bonus[winner.column] == 0):
        return False
    return clearly_fits(judge.norms, words, found, first, end, winner)


@inline
def _is_rare(judge: Judge, column: int) -> bool:
    """Whether a column is a way of writing its language that few use."""
    return bool(judge.prior[column] < judge.prior[judge.labels[column]] - 1)


@inner
def _vote(
    tables: VoteTables,
    tally: VoteTally,
    words: Words,
    found: Array,
    first: int,
    end: int,
    bias: Array,
) -> Winner:
    """One copy of `vote` for all the rarer callers, which shortens compiling."""
    return vote(tables, tally, words, found, first, end, bias)


@inline
def decide(
    tables: VoteTables,
    tally: VoteTally,
    judge: Judge,
    words: Words,
    found: Array,
    first: int,
    end: int,
) -> Verdict:
    """Judge the words from `first` to `end`, and leave each column's logit in `tally.scores`."""
    winner = _vote(tables, tally, words, found, first, end, judge.bias)
    if is_settled(tally, judge, words, found, first, end, winner):
        return Verdict(winner.column, 1.0, winner.certain)
    return look_closer(tables, tally, judge, words, found, first, end, winner)


@inner
def look_closer(
    tables: VoteTables,
    tally: VoteTally,
    judge: Judge,
    words: Words,
    found: Array,
    first: int,
    end: int,
    winner: Winner,
) -> Verdict:
    """Judge a vote that is not settled."""
    free, scores = winner, tally.scores
    if judge.narrowed:
        if not _writes(tables, tally, words, first, end, winner.column):
            return Verdict(NO_COLUMN, 0.0, False)
        _copy(scores, tally.kept)
        free = _vote(tables, tally, words, found, first, end, judge.prior)
        lead = (scores[free.column] - scores[winner.column]) / scale_for(tables, end - first)
        if _clearly_another(judge, winner.column, free.column, lead, end - first):
            return Verdict(NO_COLUMN, 0.0, False)
    known, junk = 1.0, 0.0
    if not (judge.narrowed and clearly_fits(judge.norms, words, found, first, end, free)):
        measure_fit(tables, tally, judge.norms, words, found, first, end, free, tally.shares)
        known, junk = judge_fit(judge.network, tally.shares, tally.total)
        junk = 0.0 if stands_out(tally.shares) else junk
    if judge.narrowed:
        _copy(tally.kept, scores)
    is_junk = junk > max(_JUNK_ODDS * known, _LEAST_JUNK)
    return Verdict(NO_COLUMN if is_junk else winner.column, known, winner.certain)


@inner
def _copy(source: Array, target: Array) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inner
def _writes(
    tables: VoteTables, tally: VoteTally, words: Words, first: int, end: int, column: int
) -> bool:
    """Whether a column writes the script of any of the words."""
    word = first
    while word < end:
        load_bonus(tables.grams, tally, script_of(words, word))
        if tally.bonus[column]:
            break
        word += 1
    return word < end


@inline
def way_written(
    tables: VoteTables,
    tally: VoteTally,
    judge: Judge,
    words: Words,
    first: int,
    end: int,
    column: int,
) -> int:
    """The column of the same label that names the script: not always the one that fits best.

    Lists hold some words in other scripts, and much Chinese is both Simplified and Traditional.
    """
    label = int64(judge.labels[column])
    if label != column and tally.scores[label] > EXCLUDED:
        lead = (tally.scores[column] - tally.scores[label]) / scale_for(tables, end - first)
        is_usual = lead < _OTHER_WAY_LEAD and _writes(tables, tally, words, first, end, label)
        return label if is_usual else column
    for other in range(judge.label_count, len(judge.labels) if end - first < _SENTENCE else 0):
        if judge.labels[other] == column:
            return column if _writes(tables, tally, words, first, end, column) else other
    return column


@inline
def _clearly_another(judge: Judge, allowed: int, best: int, lead: float, count: int) -> bool:
    is_short = count < _SENTENCE and not _is_rare(judge, allowed)
    if is_short or lead < _CLEAR_LEAD + _CLEAR_LEAD_PER_WORD * count:
        return False
    near = judge.bias[best] > EXCLUDED
    pairs = judge.neighbours
    for at in range(len(pairs)):
        near |= (pairs[at, 0] == judge.labels[best]) & (pairs[at, 1] == judge.labels[allowed])
    return not near


@inline
def keep_best_ways(judge: Judge, tally: VoteTally, values: Array, inherited: float) -> None:
    """Of each label's columns, exclude all but the best, which takes `inherited` of each."""
    labels, holders = judge.labels, tally.holders
    first, end = uint64(judge.label_count), uint64(len(labels))
    for column in range(first, end):
        holders[uint32(labels[column])] = labels[column]
    for column in range(first, end):
        label = uint32(labels[column])
        best, other = uint64(uint32(holders[label])), uint64(column)
        if values[other] > values[best]:
            best, other, holders[label] = other, best, other
        if inherited:
            values[best] += values[other] * float32(inherited)
        values[other] = EXCLUDED


@inline
def may_be_mixed(tables: VoteTables, found: Array, whole: Verdict) -> bool:
    is_doubtful = whole.column != NO_COLUMN and whole.fit <= _MAY_BE_MIXED
    return is_doubtful and has_foreign_run(tables.lexicon, found, whole.column)


@inner
def share_out(
    tables: VoteTables,
    tally: VoteTally,
    judge: Judge,
    words: Words,
    found: Array,
    first: int,
    end: int,
    whole: Verdict,
    starts: Array,
) -> Verdict:
    """Revise a verdict: in a text that changes language, each gets its share of the words."""
    no_costs, mixture, scores = starts[:0], tally.mixture, tally.scores
    place = find_switches(tables, tally, words, found, first, end, judge.prior, no_costs, starts)
    if place == end - 1:
        return whole
    mixture[:] = 0
    total = 0.0
    for at in range(place, end):
        start, stop = starts[at], starts[at + 1] if at + 1 < end else end
        part = decide(tables, tally, judge, words, found, int64(start), int64(stop))
        if part.column != NO_COLUMN:
            weight = part.fit * (stop - start) / (end - first)
            total += weight
            keep_best_ways(judge, tally, scores, 0.0)
            softmax(scores, tally.shares)
            for column in range(len(mixture)):
                mixture[column] += float32(weight) * tally.shares[column]
    keep_best_ways(judge, tally, mixture, 1.0)
    for column in range(len(scores)):
        allowed = mixture[column] >= 0 and judge.bias[column] > EXCLUDED
        scores[column] = np.log(mixture[column] + float32(1e-30)) if allowed else EXCLUDED
    return Verdict(whole.column if total else NO_COLUMN, total, False)
