"""Whether a text is in the best language at all, or in one that the model lacks, or in none.

A softmax only compares languages. So a few measures of how well the words fit the winner go to a
network with one hidden layer, which recipes/languages.py trains on held-out text, on languages that
were left out, and on junk. A change to the measures needs a new network.
"""

import numpy as np

from glotta.kernels import Array, float32, inline, inner, int64
from glotta.models.classifier.rows import largest_of, weight_of
from glotta.models.classifier.softmax import EXCLUDED, largest
from glotta.models.classifier.votes import (
    GRAM_STEPS,
    KEPT_SPELLINGS,
    LEAST_LISTED,
    WORD_STEPS,
    VoteTables,
    VoteTally,
    Winner,
    load_bonus,
    scale_for,
    spell,
)
from glotta.text.features import Words, script_of

OUTCOMES = 3
KNOWN, UNKNOWN, JUNK = range(OUTCOMES)
MEASURES = 27
_COVERAGE, _LEAD, _LENGTH = 2, 3, 17  # places among them
# What is usual in a column's own text: a word's letters; its log probability if it is listed; the
# log probability of a letter of a spelled word; and the share of running words that are common.
NORMS = 4
WORD_LENGTH, WORD_LOG_PROB, LETTER_LOG_PROB, COMMON_SHARE = range(NORMS)
COMMON = -8  # a log probability

_CLEAR_COVERAGE = 0.7
_CLEAR_LENGTH = 0.6  # of the usual word length; mojibake falls apart into letters
# Spelling a word takes as long as judging a sentence. So unlisted words are spelled only where
# the list covers so little of the text that it may be junk, or where they are most of it.
_POOR_COVERAGE, _FEW_WORDS = 0.35, 4
_SHORT_WORD = 3
_MOST_REGRET = 6


@inline
def clearly_fits(
    norms: Array, words: Words, found: Array, first: int, end: int, winner: Winner
) -> bool:
    """The quick answer for most real text: the winner lists the words, and they are not odd."""
    count, letters = end - first, words.bounds[end] - words.bounds[first]
    usual = norms[winner.column]
    if count <= 2:
        listed = found[first] != 0 and found[end - 1] != 0
        return bool(listed and winner.coverage > 0 and (letters > count or usual[WORD_LENGTH] < 2))
    if winner.coverage < _CLEAR_COVERAGE or letters < _CLEAR_LENGTH * usual[WORD_LENGTH] * count:
        return False
    if usual[WORD_LENGTH] > 2:
        return True
    weights = 0  # where a letter is a word, every word is listed, so they must be common too
    for word in range(first, end):
        weights += largest_of(found[word])
    return bool(weights / (count * WORD_STEPS) + LEAST_LISTED > usual[WORD_LOG_PROB] - 1)


@inline
def measure_fit(
    tables: VoteTables,
    tally: VoteTally,
    norms: Array,
    words: Words,
    found: Array,
    first: int,
    end: int,
    winner: Winner,
    measures: Array,
) -> None:
    """Write the measures, from an even sample of the words. `tally.scores` holds their logits."""
    column, usual, count = winner.column, norms[winner.column], end - first
    sample = min(count, KEPT_SPELLINGS)
    own = letters = listed = nowhere = common = short = rare_short = switches = repeats = 0
    listed_long = spelled_letters = odd_letters = single = outdone = 0
    regret = listed_sum = spelled_sum = best_sum = total = 0.0
    seen, spelling = 0, winner.coverage < _POOR_COVERAGE or count <= _FEW_WORDS
    for number in range(sample):
        word = first + (number if count == sample else number * count // sample)
        script = script_of(words, word)
        switches += word > first and script != script_of(words, word - 1)
        load_bonus(tables.grams, tally, script)
        if tally.bonus[column] == 0:  # a name in another script says nothing
            continue
        length = int64(words.bounds[word + 1] - words.bounds[word])
        own, letters, single = own + 1, letters + length + 1, single + (length == 1)
        bit = 1 << (words.keys[word] & 63)
        repeats, seen = repeats + (seen & bit != 0), seen | bit
        elsewhere = largest_of(found[word]) / WORD_STEPS + LEAST_LISTED
        weight = weight_of(tables.lexicon, found[word], column)
        if weight:
            value = weight / WORD_STEPS + LEAST_LISTED
            listed, listed_sum, common = listed + 1, listed_sum + value, common + (value > COMMON)
            listed_long += length + 1 if length > _SHORT_WORD + 1 else 0
            best_sum += elsewhere
        elif not spelling:
            value = usual[LETTER_LOG_PROB] * (length + 1.0)
            best_sum += max(value, elsewhere) if found[word] else value
        else:
            spelled = tally.spelled[spell(tables.grams, tally, words, word)]
            value, best = spelled[column] / GRAM_STEPS, _greatest(spelled) / GRAM_STEPS
            best_sum += max(best, elsewhere) if found[word] else best
            spelled_letters += length + 1
            spelled_sum += max(value - usual[LETTER_LOG_PROB] * (length + 1), -4 * (length + 1))
            odd_letters += (
                length + 1 if value < (usual[LETTER_LOG_PROB] - 1.5) * (length + 1) else 0
            )
        nowhere += found[word] == 0
        total += max(value, -8.0 * (length + 1))
        regret += min(max(elsewhere - value, 0), _MOST_REGRET) if found[word] else 0
        outdone += elsewhere > COMMON and value < elsewhere - 4
        short += length <= _SHORT_WORD
        rare_short += length <= _SHORT_WORD and value < COMMON - 3
    top, tally.scores[column] = tally.scores[column], EXCLUDED
    lead = (top - largest(tally.scores)) / (scale_for(tables, count) * count)
    tally.scores[column] = top
    own, letters = max(own, 1), max(letters, 2)
    values = (
        np.log(own),
        np.log(letters),
        winner.coverage,
        min(lead, 6.0),
        own / sample,
        switches / sample,
        listed / own,
        nowhere / own,
        common / own,
        single / own,
        repeats / own,
        outdone / own,
        regret / own,
        rare_short / (short + 1),
        listed_long / letters,
        odd_letters / (spelled_letters + 4),
        spelled_letters / letters,
        np.log((letters / own - 1) / usual[WORD_LENGTH]),
        (listed_sum - usual[WORD_LOG_PROB] * listed) / (listed + 1),
        spelled_sum / (spelled_letters + 4),
        total / letters,
        max(best_sum / letters, -12.0),
        np.float64(tables.unlisted[column]),
        np.log(np.float64(usual[WORD_LENGTH])),
        np.float64(usual[WORD_LOG_PROB]),
        np.float64(usual[LETTER_LOG_PROB]),
        np.float64(usual[COMMON_SHARE]),
    )
    for at in range(MEASURES):
        measures[at] = values[at]


@inner
def _greatest(values: Array) -> int:
    best = values[0]
    for at in range(len(values)):
        best = max(best, values[at])
    return int(best)


@inline
def stands_out(measures: Array) -> bool:
    """Whether one language is far ahead, with words of its usual length. Junk favours none so.

    This spares languages whose words are seldom listed whole, such as Korean.
    """
    coverage, lead, length = measures[_COVERAGE], measures[_LEAD], measures[_LENGTH]
    return bool(coverage > _POOR_COVERAGE and lead > 3 and length > -0.2)


@inner
def judge_fit(network: Array, measures: Array, hidden: Array) -> tuple[float, float]:
    """The probabilities of KNOWN and of JUNK.

    A column of `network` is a hidden unit: its weights, its bias, and its weight for each outcome.
    """
    units = network.shape[1]
    for unit in range(units):
        hidden[unit] = network[MEASURES, unit]
    for at in range(MEASURES):
        weights, value = network[at], measures[at]
        for unit in range(units):
            hidden[unit] += weights[unit] * value
    known = unknown = junk = float32(0)
    for unit in range(units):
        level = hidden[unit] if hidden[unit] > 0 else float32(0)
        known += level * network[MEASURES + 1 + KNOWN, unit]
        unknown += level * network[MEASURES + 1 + UNKNOWN, unit]
        junk += level * network[MEASURES + 1 + JUNK, unit]
    top = max(known, unknown, junk)
    known, unknown, junk = np.exp(known - top), np.exp(unknown - top), np.exp(junk - top)
    return known / (known + unknown + junk), junk / (known + unknown + junk)
