"""Where a text changes language: the Viterbi path over its words, with a cost for each change.

Only listed words vote on that. Spelling the others would take twice as long, and is left to the
verdict on each stretch.
"""

from glotta.kernels import Array, inner, int16, int32
from glotta.models.classifier.rows import Rows, largest_of, weight_of
from glotta.models.classifier.softmax import largest
from glotta.models.classifier.votes import (
    GRAM_STEPS,
    LEAST_FLOOR,
    WORD_STEPS,
    WORD_TO_GRAM,
    VoteTables,
    VoteTally,
    load_bonus,
    read_listed,
)
from glotta.text.features import Words, script_of
from glotta.text.folding import ACCENT, LETTER

# The cost of a change, in GRAM_STEPS, after a sentence, after a clause and between any two words.
AFTER_SENTENCE, AFTER_CLAUSE, IN_CLAUSE = (nats * GRAM_STEPS for nats in (11, 22, 30))

_CAP = 6 * GRAM_STEPS  # on one word's vote
_USUAL_REGRET, _FOREIGN_RUN = 2 * WORD_STEPS, 15 * WORD_STEPS
_SPACE = ord(" ")
_STOPS = tuple(map(ord, "\n\r.!?…。！？｡।॥؟۔።։។။།\u2028\u2029"))
_JOINERS = tuple(map(ord, " -'’\xa0"))


@inner
def price_gaps(table: Array, codes: Array, ends: Array, costs: Array, cuts: Array) -> None:
    """For each word, the cost of a change before it, and the character at which that would fall."""
    for word in range(1, len(ends)):
        previous, start = ends[word - 1], ends[word]
        is_spaced = start > previous + 1 and codes[previous] == _SPACE
        if is_spaced and table[codes[previous + 1]] & LETTER:  # the usual case
            costs[word], cuts[word] = IN_CLAUSE, previous + 1
            continue
        while start > previous and table[codes[start - 1]] & (LETTER | ACCENT):
            start -= 1
        cost, cut, in_tag = IN_CLAUSE, start, False
        for at in range(previous, start):
            code = codes[at]
            if code == ord("<"):
                may_start = at + 1 < start and codes[at + 1] != ord("/")
            else:
                may_start = at > previous and codes[at - 1] <= _SPACE < code
            if may_start and cut == start and not in_tag:
                cut = at
            if code in (60, 62):  # < >
                in_tag = code == ord("<")
                cost = min(cost, AFTER_CLAUSE)
            elif cost > AFTER_SENTENCE and not in_tag and code in _STOPS:
                cost, cut = AFTER_SENTENCE, start
            elif code not in _JOINERS:
                cost = min(cost, AFTER_CLAUSE)
        costs[word], cuts[word] = cost, cut


@inner
def has_foreign_run(lexicon: Rows, found: Array, column: int) -> bool:
    """A quick sign of a change: some words in a row that are far commoner in other languages."""
    run = 0
    for slot in found:
        own = max(weight_of(lexicon, slot, column), LEAST_FLOOR)
        regret = min(max(largest_of(slot) - own, 0), _CAP // WORD_TO_GRAM)
        run = max(run + regret - _USUAL_REGRET, 0)
        if run >= _FOREIGN_RUN:
            return True
    return False


@inner
def find_switches(
    tables: VoteTables,
    tally: VoteTally,
    words: Words,
    found: Array,
    first: int,
    end: int,
    prior: Array,
    costs: Array,
    starts: Array,
) -> int:
    """Write the first word of each stretch to `starts[place:end]`, and give that place.

    With no `costs`, every gap is taken for a clause's end.
    """
    paths, entry, listed, since = tally.revised, tally.entry, tally.listed, tally.holders
    top = largest(prior)
    for column in range(len(paths)):
        entry[column] = max(prior[column] - top, -100) * GRAM_STEPS
        paths[column], since[column] = entry[column], first
    leader, best = 0, int16(0)
    for word in range(first, end):
        load_bonus(tables.grams, tally, script_of(words, word))
        read_listed(tables.lexicon, tally, found, word)
        floor = int16(max(largest_of(found[word]) - _CAP // WORD_TO_GRAM, LEAST_FLOOR))
        cost = int16(costs[word] if len(costs) else AFTER_CLAUSE)
        before, best, bonus, here = best, int16(-(2**15)), tally.bonus, int32(word)
        for column in range(len(paths)):
            stayed, changed = int16(paths[column] - before), int16(entry[column] - cost)
            since[column] = here if changed > stayed else since[column]
            vote = int16(int16(max(listed[column], floor) - floor) * int16(WORD_TO_GRAM))
            paths[column] = int16(max(stayed, changed) + vote + bonus[column])
            best = max(best, paths[column])
        if paths[leader] != best:
            leader = 0
            while paths[leader] != best:
                leader += 1
        starts[word] = since[leader]
    place, word = end, end
    while word > first:
        word = starts[word - 1]
        place -= 1
        starts[place] = word
    return place
