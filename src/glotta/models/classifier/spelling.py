"""The scorer for languages: how likely each label is to write each word.

A word's log probability under a label is its listed frequency, or else the sum of the weights of
its character n-grams, which spell out a smoothed character model. A word's vote is capped, so that
names and foreign words cannot outweigh a sentence. Most sentences are settled by the listed words
alone; n-grams are read only where the race is close.

Weights belong to *columns*. Column i is label i, and further columns are other ways of writing a
label (Serbian in Latin letters), of which the best counts.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from glotta.errors import ModelError
from glotta.kernels import Array, float32, inner, int16, int32, int64, kernel
from glotta.models.classifier.rows import (
    LINE,
    SPARE_PER_ROW,
    WHOLE,
    Rows,
    add_rows,
    fetch_rows,
    find_rows,
    has_column,
    largest_of,
    read_rows,
)
from glotta.models.classifier.softmax import EXCLUDED, largest, write_best, write_no_answer
from glotta.models.file import ModelFile
from glotta.text.features import (
    MAX_GRAMS,
    UNFOLDED,
    Words,
    encode_all,
    gram_keys,
    measure,
    pair_key,
    script_of,
    split_texts,
)
from glotta.text.folding import folding

GRAM_STEPS = 8  # an n-gram's weight counts in eighths of a nat, and so do all sums
WORD_STEPS = 4  # a listed word's weight is WORD_STEPS * (its log probability - LEAST_LISTED)
LEAST_LISTED = -31
UNSEEN_CHARACTER = -12  # the log probability of a character that a label never wrote
# Beyond this many words the bias fades, since it is meant for texts that say too little, and votes
# are damped, since a text's words are not independent.
SHORT_TEXT = 2

# The most nats that one word can put between two labels: _CAP + _SHORT_CAP / words in the text.
_CAP, _SHORT_CAP = 5, 30
_RARE = -16  # in the first pass, a word that is not listed counts as this likely
# The first pass must be won by _LEAD + _SHORT_LEAD / words, and by _LEAD_PER_UNLISTED more for
# each word that the loser's list can be expected to lack.
_LEAD, _SHORT_LEAD, _LEAD_PER_UNLISTED = 1, 14, 1
_MOST_RIVALS = 8
_BLOCK = 128  # words whose votes fit in 16 bits
_WORD_TO_GRAM = GRAM_STEPS // WORD_STEPS
_LEAST_FLOOR = (_RARE - LEAST_LISTED) * WORD_STEPS


class Columns(NamedTuple):
    """Arrays with one item for each column: the first two given, the others working room."""

    bias: Array
    unlisted: Array  # the share of running words that the column's list lacks
    scores: Array
    shares: Array
    bonus: Array  # for a word in the script that was met last
    votes: Array
    listed: Array
    spelled: Array


class Scratch(NamedTuple):
    keys: Array
    slots: Array
    spare: Array
    rivals: Array


class SpellingScorer:
    """Reads the arrays of a `spelling` model and holds the arguments of its kernel."""

    letters_only = True
    no_answer = "und"

    def __init__(self, file: ModelFile, label_count: int) -> None:
        owners = file.array("owners", np.int32, None)
        if not ((owners >= 0) & (owners < label_count)).all():
            raise ModelError("a column belongs to no label")
        self._label_count = label_count
        logit_scale = file.array("sharpness", np.float32, 2)
        if not ((logit_scale >= 0) & (logit_scale <= 10)).all():
            raise ModelError("its calibration is out of range")
        columns = label_count + len(owners)
        unlisted = file.array("unlisted", np.float32, columns)
        self.kernel: Callable[..., int] = _predict
        # Plain arrays, since Numba is slow to find the type of a tuple at each call.
        self.arguments = (
            *read_rows(file, "words", columns),
            *read_rows(file, "grams", columns),
            np.array(owners),
            np.pad(unlisted, (0, LINE)),
            *logit_scale.tolist(),
        )

    def weigh_words(self, text: str, words: list[str], label: int, rival: int) -> Array:
        """What each word adds to the label's lead over its rival."""
        distinct, places = np.unique(np.array(words, object), return_inverse=True)
        bias = np.full(self._label_count, EXCLUDED)
        bias[[label, rival]] = 0
        found, shares = np.empty((len(distinct), 2), np.int32), np.empty((len(distinct), 2), "f4")
        texts = distinct.tolist()
        arguments = (measure(texts), bias, found, shares, *self.arguments)
        self.kernel(folding(letters_only=True).table, encode_all(texts), *arguments)
        leads = -np.diff(np.log(shares.clip(1e-12)))[:, 0] * np.where(found[:, 0] == label, 1, -1)
        return np.asarray(leads[places])


@inner
def script_key(script: Any) -> Any:
    """The key, among the n-grams, of the bonus for the labels that write in a script."""
    return pair_key(0, script)


@kernel
def _predict(
    table: Array,
    codes: Array,
    lengths: Array,
    bias: Array,
    labels: Array,
    probabilities: Array,
    word_slots: Array,
    word_entries: Array,
    word_dense: Array,
    gram_slots: Array,
    gram_entries: Array,
    gram_dense: Array,
    owners: Array,
    unlisted: Array,
    logit_scale: float,
    damping: float,
) -> int:
    words, firsts = split_texts(table, codes, lengths, lengths[:0])
    if firsts[-1] == UNFOLDED:
        return UNFOLDED
    lexicon = Rows(word_slots, word_entries, word_dense)
    grams = Rows(gram_slots, gram_entries, gram_dense)
    width = word_dense.shape[1]
    floats, shorts = np.empty((3, width), np.float32), np.empty((4, width), np.int16)
    columns = Columns(
        floats[0], unlisted, floats[1], floats[2], shorts[0], shorts[1], shorts[2], shorts[3]
    )
    for column in range(width):
        extra = column - len(bias)
        owner = column if extra < 0 else owners[extra] if extra < len(owners) else -1
        columns.bias[column] = bias[owner] if owner >= 0 else EXCLUDED
    scratch = new_scratch()
    found = np.empty(len(words.keys), np.int64)
    find_rows(lexicon, words.keys, found)
    _answer_all(
        lexicon, grams, words, firsts, found, columns, scratch,
        owners, len(bias), logit_scale, damping, labels, probabilities,
    )  # fmt: skip
    return 0


@kernel
def new_scratch() -> Scratch:
    return Scratch(
        np.empty(MAX_GRAMS, np.uint32),
        np.empty(MAX_GRAMS, np.int64),
        np.empty(MAX_GRAMS * SPARE_PER_ROW, np.int32),
        np.empty(_MOST_RIVALS + 1, np.int32),
    )


@inner
def _answer_all(
    lexicon: Rows,
    grams: Rows,
    words: Words,
    firsts: Array,
    found: Array,
    columns: Columns,
    scratch: Scratch,
    owners: Array,
    label_count: int,
    logit_scale: float,
    damping: float,
    labels: Array,
    probabilities: Array,
) -> None:
    scores = columns.scores
    script, writable = int64(-1), False
    for text in range(len(firsts) - 1):
        first, end = firsts[text], firsts[text + 1]
        fetch_rows(lexicon, found[end : firsts[min(text + 2, len(firsts) - 1)]])
        fade = float32(min(SHORT_TEXT / max(end - first, 1), 1))
        scale = float32(logit_scale) * fade ** float32(damping)
        for column in range(len(scores)):
            scores[column] = columns.bias[column] * fade
        readable, run = False, first
        while run < end:
            if script_of(words, run) != script:
                script = script_of(words, run)
                writable = _load_script(grams, script, columns, scratch)
            start = run
            while run < end and script_of(words, run) == script:
                run += 1
            _spend(columns.bonus, scale * (run - start) / GRAM_STEPS, scores)
            readable |= writable
        if not readable:
            write_no_answer(labels[text], probabilities[text])
            continue
        _vote(lexicon, grams, words, first, found[first:end], scale, columns, scratch)
        for extra in range(len(owners)):
            scores[owners[extra]] = max(scores[owners[extra]], scores[label_count + extra])
            scores[label_count + extra] = EXCLUDED
        write_best(scores, columns.shares, labels[text], probabilities[text])


@inner
def _load_script(grams: Rows, script: int, columns: Columns, scratch: Scratch) -> bool:
    """Load each column's bonus for a word in this script. False if no allowed label writes it."""
    scratch.keys[0] = script_key(script)
    find_rows(grams, scratch.keys[:1], scratch.slots)
    columns.bonus[:] = 0
    add_rows(grams, scratch.slots[:1], WHOLE, 0, scratch.spare, columns.bonus)
    writable = False
    for column in range(len(columns.bonus)):
        writable |= (columns.bonus[column] > 0) & (columns.bias[column] > EXCLUDED)
    return writable


@inner
def _spend(votes: Array, worth: Any, scores: Array) -> None:
    for column in range(len(scores)):
        scores[column] += float32(votes[column]) * float32(worth)


@inner
def _vote(
    lexicon: Rows,
    grams: Rows,
    words: Words,
    first: int,
    found: Array,
    scale: Any,
    columns: Columns,
    scratch: Scratch,
) -> None:
    """Add the listed words' votes to the scores. In a close race, spell those a rival lacks."""
    votes, count = columns.votes, len(found)
    cap = int((_CAP + _SHORT_CAP / count) * WORD_STEPS)
    for start in range(0, count, _BLOCK):
        votes[:] = 0
        add_rows(lexicon, found[start : start + _BLOCK], cap, _LEAST_FLOOR, scratch.spare, votes)
        _spend(votes, scale / WORD_STEPS, columns.scores)
    rivals = _find_rivals(columns, count, scale, scratch.rivals)
    if rivals == 1:
        return
    for start in range(0, count, _BLOCK):
        votes[:] = 0
        for word in range(start, min(start + _BLOCK, count)):
            listed = rivals <= _MOST_RIVALS
            for rival in scratch.rivals[:rivals]:
                listed = listed and has_column(lexicon, found[word], rival)
            if not listed:
                spell(grams, words, first + word, scratch, columns.spelled)
                _vote_again(lexicon, found[word : word + 1], cap, columns, scratch)
        _spend(votes, scale / GRAM_STEPS, columns.scores)


@inner
def _find_rivals(columns: Columns, count: int, scale: Any, rivals: Array) -> int:
    """Count the columns that spelling could make the best, and list them if they are few."""
    scores, unlisted = columns.scores, columns.unlisted
    least = largest(scores) - float32((_LEAD + _SHORT_LEAD / count) * scale)
    slack = float32(_LEAD_PER_UNLISTED * count * scale)
    total = int32(0)
    for column in range(len(scores)):
        total = int32(total + (scores[column] + slack * unlisted[column] >= least))
    if total > 1:
        listed = 0
        for column in range(len(scores)):
            if scores[column] + slack * unlisted[column] >= least and listed < len(rivals):
                rivals[listed] = column
                listed += 1
        return listed
    return 1


@inner
def _vote_again(lexicon: Rows, found: Array, cap: int, columns: Columns, scratch: Scratch) -> None:
    """Replace one word's vote from the first pass, now that it is spelled."""
    votes, listed, spelled = columns.votes, columns.listed, columns.spelled
    listed[:] = 0
    add_rows(lexicon, found, WHOLE, 0, scratch.spare, listed)
    best = int16(-(2**15))
    for column in range(len(votes)):
        known = int16(listed[column] * _WORD_TO_GRAM + LEAST_LISTED * GRAM_STEPS)
        spelled[column] = known if listed[column] else spelled[column]
        best = max(best, spelled[column])
    floor = int16(best - cap * _WORD_TO_GRAM)
    old_floor = int16(max(largest_of(found[0]) - cap, _LEAST_FLOOR))
    for column in range(len(votes)):
        old = int16(max(listed[column], old_floor) - old_floor) * _WORD_TO_GRAM
        votes[column] += int16(max(spelled[column], floor) - floor - old)


@inner
def spell(grams: Rows, words: Words, word: int, scratch: Scratch, spelled: Array) -> None:
    """Write each column's log probability of spelling a word, in GRAM_STEPS."""
    count = gram_keys(words, word, scratch.keys)
    find_rows(grams, scratch.keys[:count], scratch.slots)
    fetch_rows(grams, scratch.slots[:count])
    characters = int32(words.bounds[word + 1] - words.bounds[word]) + 1
    spelled[:] = characters * UNSEEN_CHARACTER * GRAM_STEPS
    add_rows(grams, scratch.slots[:count], WHOLE, 0, scratch.spare, spelled)
