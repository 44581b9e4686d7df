"""How likely each way of writing is to have written some words.

A word's log probability is its listed frequency, or else the sum of the weights of its character
n-grams, which spell out a smoothed character model. A word's vote is capped, so that names and
foreign words cannot outweigh a sentence. Most sentences are settled by the listed words alone;
n-grams are read only where the race is close.

Weights belong to *columns*. Column i is label i, and further columns are other ways of writing a
label (Serbian in Latin letters), of which the best counts.
"""

from typing import Any, NamedTuple

from glotta.kernels import Array, each, float32, inline, inner, int16, int32, int64
from glotta.models.classifier.rows import (
    WHOLE,
    Rows,
    add_rows,
    fetch_rows,
    fetch_slots,
    find_rows,
    largest_of,
    weight_of,
)
from glotta.models.classifier.softmax import EXCLUDED, largest, position_of
from glotta.text.features import Words, gram_keys, pair_key, script_of

GRAM_STEPS = 8  # an n-gram's weight counts in eighths of a nat, and so do all sums
WORD_STEPS = 4  # a listed word's weight is WORD_STEPS * (its log probability - LEAST_LISTED)
LEAST_LISTED = -31
UNSEEN_CHARACTER = -12  # the log probability of a character that a label never wrote
# Beyond this many words the bias fades, since it is meant for texts that say too little, and votes
# are damped, since a text's words are not independent.
SHORT_TEXT = 2
MOST_RIVALS = 8
KEPT_SPELLINGS = 64
WORD_TO_GRAM = GRAM_STEPS // WORD_STEPS
LEAST_FLOOR = (-16 - LEAST_LISTED) * WORD_STEPS  # what an unlisted word counts as until spelled
NO_COLUMN = -1

# The most nats that one word can put between two labels: _CAP + _SHORT_CAP / words in the text.
_CAP, _SHORT_CAP = 5, 30
# The first pass must be won by _LEAD + _SHORT_LEAD / words, and by _LEAD_PER_UNLISTED more for
# each word that the loser's list can be expected to lack.
_LEAD, _SHORT_LEAD, _LEAD_PER_UNLISTED = 1, 14, 1
_CERTAIN_LEAD = 17  # logits; the runner-up's probability is then lost in rounding
_LEAST_VOTE = 3 * WORD_STEPS  # in coverage, for a word that is rare or that no list has
BLOCK = 128  # words whose votes fit in 16 bits


class VoteTables(NamedTuple):
    """What votes are read from."""

    folding: Array
    lexicon: Rows
    grams: Rows
    unlisted: Array  # for each column, the share of running words that its list lacks
    logit_scale: float
    damping: float
    # The greatest log probability of a word that stands alone. Articles and pronouns seldom do, so
    # among the languages in which a lone word is common, the prior should decide.
    lone_word: float


class VoteTally(NamedTuple):
    """Working room. All up to `spelled` have an item for each column."""

    scores: Array
    bonus: Array  # for a word in the script that was met last
    votes: Array  # of the listed words
    total: Array  # the same, over all the blocks of a long text
    revised: Array
    listed: Array
    entry: Array
    shares: Array
    kept: Array
    mixture: Array
    holders: Array
    spelled: Array  # a row for each of the last KEPT_SPELLINGS words
    memo: Array  # the word in each row of `spelled`, and last the script of `bonus`
    keys: Array
    slots: Array
    spare: Array
    rivals: Array


class Winner(NamedTuple):
    column: int
    coverage: float  # its votes for listed words, as a share of each word's best vote
    certain: bool


@inner
def script_key(script: Any) -> Any:
    """The key, among the n-grams, of the bonus for the labels that write in a script."""
    return pair_key(0, script)


@inline
def scale_for(tables: VoteTables, count: int) -> Any:
    """The logits that one nat of votes is worth in a text of `count` words."""
    fade = float32(min(SHORT_TEXT / max(count, 1), 1))
    return float32(tables.logit_scale) * fade ** float32(tables.damping)


@inline
def vote(
    tables: VoteTables,
    tally: VoteTally,
    words: Words,
    found: Array,
    first: int,
    end: int,
    bias: Array,
) -> Winner:
    """Write each column's logit for the words from `first` to `end`, whose slots are in `found`."""
    scores, votes, count = tally.scores, tally.votes, end - first
    fade, scale = float32(min(SHORT_TEXT / max(count, 1), 1)), scale_for(tables, count)
    readable, run = False, first
    while run < end:
        start, script = run, script_of(words, run)
        while run < end and script_of(words, run) == script:
            run += 1
        load_bonus(tables.grams, tally, script)
        worth = float32(scale * (run - start) / GRAM_STEPS)
        if start == first:
            readable = _add_bonus(bias, fade, tally.bonus, worth, bias, scores)
        else:
            readable |= _add_bonus(scores, float32(1), tally.bonus, worth, bias, scores)
    if not readable:
        return Winner(NO_COLUMN, 0.0, False)
    cap = int((_CAP + _SHORT_CAP / count) * WORD_STEPS)
    if count > BLOCK:
        tally.total[:] = 0
    for start in range(first, end, BLOCK):
        votes[:] = 0
        stop = min(start + BLOCK, end)
        block = found[start:stop]
        fetch_rows(tables.lexicon, found[stop : min(stop + BLOCK, end)])
        add_rows(tables.lexicon, block, cap, LEAST_FLOOR, tally.spare, votes)
        if count == 1:
            most = int16((tables.lone_word - LEAST_LISTED) * WORD_STEPS - LEAST_FLOOR)
            for column in each(len(votes)):
                votes[column] = min(votes[column], most)
        elif count > BLOCK:
            _spend(votes, 1, tally.total)
        _spend(votes, scale / WORD_STEPS, scores)
    rivals, certain = _find_rivals(tables.unlisted, tally, count, scale)
    column = int64(tally.rivals[0])
    if rivals > 1:
        _settle(tables, tally, words, found, first, end, rivals, cap, scale)
        column = position_of(scores, largest(scores))
    own = tally.total[column] if count > BLOCK else float32(votes[column])
    most, slots = 0, found[first:end]
    for at in range(count):
        most += max(min(largest_of(slots[at]) - LEAST_FLOOR, cap), _LEAST_VOTE)
    return Winner(column, own / most, certain)


@inline
def load_bonus(grams: Rows, tally: VoteTally, script: int) -> None:
    """Load each column's bonus for a word in this script, which is 0 if it does not write it."""
    if tally.memo[KEPT_SPELLINGS] != script:
        tally.memo[KEPT_SPELLINGS] = script
        tally.keys[0] = script_key(script)
        find_rows(grams, tally.keys[:1], tally.slots)
        _read_row(grams, tally.slots[:1], tally.spare, tally.bonus)


@inner
def _read_row(rows: Rows, slot: Array, spare: Array, weights: Array) -> None:
    weights[:] = 0
    add_rows(rows, slot, WHOLE, 0, spare, weights)


@inline
def _add_bonus(
    base: Array, fade: Any, bonus: Array, worth: Any, bias: Array, scores: Array
) -> bool:
    """False if no allowed label writes the script."""
    for column in each(len(scores)):
        scores[column] = base[column] * fade + float32(bonus[column]) * worth
    column = 0
    while column < len(scores) and not (bonus[column] > 0 and bias[column] > EXCLUDED):
        column += 1
    return column < len(scores)


@inline
def _spend(votes: Array, worth: Any, scores: Array) -> None:
    for column in each(len(scores)):
        scores[column] += float32(votes[column]) * float32(worth)


@inline
def _find_rivals(unlisted: Array, tally: VoteTally, count: int, scale: Any) -> tuple[int, bool]:
    """List the first few columns that spelling could make the best, and count them.

    Also tell whether the best one leaves the others no probability.
    """
    scores, rivals, top = tally.scores, tally.rivals, largest(tally.scores)
    least = top - float32((_LEAD + _SHORT_LEAD / count) * scale)
    slack = float32(_LEAD_PER_UNLISTED * count * scale)
    total = near = last = int32(0)
    for column in range(len(scores)):
        is_rival = scores[column] + slack * unlisted[column] >= least
        total = int32(total + is_rival)
        last = max(last, int32(column) if is_rival else int32(0))
        near = int32(near + (scores[column] > top - float32(_CERTAIN_LEAD)))
    if total == 1:
        rivals[0] = last
        return 1, near == 1
    listed, column = 0, int64(last)
    while listed < total <= MOST_RIVALS and column >= 0:
        if scores[column] + slack * unlisted[column] >= least:
            rivals[listed] = column
            listed += 1
        column -= 1
    return total, False


@inline
def _settle(
    tables: VoteTables,
    tally: VoteTally,
    words: Words,
    found: Array,
    first: int,
    end: int,
    rivals: int,
    cap: int,
    scale: Any,
) -> None:
    """Vote again on each word that a rival's list lacks, now that it is spelled."""
    revised, listed = tally.revised, tally.listed
    for start in range(first, end, BLOCK):
        revised[:] = 0
        for word in range(start, min(start + BLOCK, end)):
            known = rivals <= MOST_RIVALS
            for rival in tally.rivals[:rivals]:
                known = known and weight_of(tables.lexicon, found[word], rival) != 0
            if not known:
                old_floor = int16(max(largest_of(found[word]) - cap, LEAST_FLOOR))
                read_listed(tables.lexicon, tally, found, word)
                spelled = tally.spelled[spell(tables.grams, tally, words, word)]
                floor = int16(best_log_prob(listed, spelled) - cap * WORD_TO_GRAM)
                for column in range(len(revised)):
                    old = int16(max(listed[column], old_floor) - old_floor) * WORD_TO_GRAM
                    new = int16(max(log_prob(listed[column], spelled[column]), floor) - floor)
                    revised[column] += int16(new - old)
        _spend(revised, scale / GRAM_STEPS, tally.scores)


@inline
def read_listed(lexicon: Rows, tally: VoteTally, found: Array, word: int) -> None:
    """Write each column's weight for a word to `tally.listed`: 0 where it is not listed."""
    _read_row(lexicon, found[word : word + 1], tally.spare, tally.listed)


@inner
def log_prob(listed: Any, spelled: Any) -> Any:
    """A word's log probability in one column, in GRAM_STEPS."""
    known = int16(listed * WORD_TO_GRAM + LEAST_LISTED * GRAM_STEPS)
    return known if listed else int16(spelled)


@inner
def best_log_prob(listed: Array, spelled: Array) -> Any:
    best = int16(-(2**15))
    for column in range(len(listed)):
        best = max(best, log_prob(listed[column], spelled[column]))
    return best


@inline
def spell(grams: Rows, tally: VoteTally, words: Words, word: int) -> int:
    """The row of `tally.spelled` with each column's log probability of spelling a word."""
    row = word & KEPT_SPELLINGS - 1
    if tally.memo[row] != word:
        tally.memo[row] = word
        _spell(grams, words, word, tally.keys, tally.slots, tally.spare, tally.spelled[row])
    return row


@inner
def _spell(
    grams: Rows, words: Words, word: int, keys: Array, slots: Array, spare: Array, spelled: Array
) -> None:
    count = gram_keys(words, word, keys)
    fetch_slots(grams, keys[:count])
    find_rows(grams, keys[:count], slots)
    fetch_rows(grams, slots[:count])
    characters = int32(words.bounds[word + 1] - words.bounds[word]) + 1
    spelled[:] = characters * UNSEEN_CHARACTER * GRAM_STEPS
    add_rows(grams, slots[:count], WHOLE, 0, spare, spelled)
