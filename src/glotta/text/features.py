"""From text to words and hashed character n-grams, for training and for prediction alike.

Released models hold these hashes, so they must never change.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from glotta.errors import DataError
from glotta.kernels import Array, inner, int64, lazy_kernel, uint32, uint64
from glotta.text.folding import (
    ACCENT,
    CODE_POINTS,
    DOT_ABOVE,
    LENIENT,
    LETTER,
    MARKUP,
    MAX_PARTS,
    MORE,
    PLAIN,
    SCRIPT_SHIFT,
    SPACE,
    STRESS,
    WIDTH_MASK,
    WIDTH_SHIFT,
    WORD_WIDTH,
    Folding,
    script_number,
)
from glotta.text.markup import blank_hashtags, blank_markup, may_follow_markup, narrow

MAX_ORDER = 5
MAX_GRAMS = (WORD_WIDTH + 1) * MAX_ORDER
MAX_CHARACTERS = 32_000_000
UNFOLDED = -1  # a kernel's answer when the folding table lacks a character of the text

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_EDGE = np.uint64(0x2545F491)  # the unit before and after every word
_NOWHERE = np.empty(0, np.int64)
_I, _DOT = ord("i"), ord(DOT_ABOVE)
_CYRILLIC = script_number("CYRILLIC") << SCRIPT_SHIFT
_STRESSED = tuple(_CYRILLIC | ord(vowel) for vowel in "аеиоуыэюяіє")
_HASHTAG = 2  # a scan adds this to its suspicion of markup
_GROUP = 32  # words that are searched at once for a stretched letter
_OTHER_ALPHABETS = 0x530  # after Latin, Greek and Cyrillic


class Words(NamedTuple):
    """The words of some texts, end to end. Word i has the units from bounds[i] to bounds[i + 1]."""

    units: Array
    bounds: Array
    keys: Array


def encode(text: str) -> Array:
    """A text's code points."""
    # NumPy widens a str to 32 bits faster than a codec does, and accepts lone surrogates.
    return np.frombuffer(np.array(text), np.uint32) if text else np.zeros(1, np.uint32)


def encode_all(texts: Sequence[str]) -> Array:
    """The code points of all the texts, end to end."""
    return encode("".join(texts))


def measure(texts: Sequence[str]) -> Array:
    """The length of each text. This refuses what is not text, or is too long."""
    try:
        lengths = np.fromiter(map(str.__len__, texts), np.int64, len(texts))
    except TypeError:
        wrong = next(text for text in texts if not isinstance(text, str))
        raise DataError(f"Each text must be a str, not {type(wrong).__name__}.") from None
    if lengths.max(initial=0) > MAX_CHARACTERS:
        raise DataError(f"A text may have at most {MAX_CHARACTERS:,} characters. Split it.")
    return lengths


def chunks(lengths: Array, characters: int) -> Iterator[slice]:
    """Runs of texts with about this many characters each."""
    if lengths.sum() <= characters:
        return iter([slice(None)])
    filled = np.cumsum(lengths)
    cuts = np.searchsorted(filled, np.arange(characters, filled[-1], characters))
    return (slice(*run) for run in pairwise(sorted({0, *cuts.tolist(), len(lengths)})))


def split(texts: Sequence[str], fold: Folding, ends: Array = _NOWHERE) -> tuple[Words, Array]:
    """`split_texts` for Python."""
    codes, lengths = encode_all(texts), measure(texts)
    words, firsts = split_texts(fold.table, codes, lengths, ends)
    if firsts[-1] == UNFOLDED:
        fold.learn(codes)
        words, firsts = split_texts(fold.table, codes, lengths, ends)
    return words, firsts


def written_words(text: str, fold: Folding) -> list[str]:
    """The words that the kernels see, as the text writes them."""
    room = np.empty(len(text) * MAX_PARTS + 1, np.int64)
    ends = room[: split([text], fold, room)[1][-1]].tolist()
    spaces = np.flatnonzero(fold.table[encode(text)] & SPACE)
    after_space = np.append(0, spaces + 1)[np.searchsorted(spaces, ends)].tolist()
    return [
        text[max(start, previous) : end]
        for start, previous, end in zip(after_space, [0, *ends], ends, strict=False)
    ]


@lazy_kernel(lambda _table, codes, *_: 1e-5 * len(codes))
def split_texts(table: Array, codes: Array, lengths: Array, ends: Array) -> tuple[Words, Array]:
    """The words, and the number of each text's first word followed by their count.

    The count is UNFOLDED if the table lacks a character. Unless `ends` is empty, it is told where
    in its text each word ends.
    """
    size = len(codes) * MAX_PARTS + 2  # pages that stay untouched cost nothing
    room = np.empty((4, size), np.uint32)
    units, bounds, keys, spare = room[0], room[1], room[2], room[3]
    words = Words(units, bounds, keys)
    firsts = np.empty(len(lengths) + 1, np.int64)
    firsts[0] = bounds[0] = 0
    start, count = int64(0), int64(0)
    for text in range(len(lengths)):
        count = add_words(table, codes[start : start + lengths[text]], words, count, ends, spare)
        start += lengths[text]
        firsts[text + 1] = firsts[-1] = count
        if count == UNFOLDED:
            return words, firsts
    return Words(units[: bounds[count]], bounds[: count + 1], keys[:count]), firsts


@inner
def add_words(
    table: Array, codes: Array, words: Words, first: int, ends: Array, spare: Array
) -> int:
    """Append one text's words to the `first` that are there. Gives the new count, or UNFOLDED."""
    count, suspect = _scan(table, codes, words, first, ends)
    if suspect:
        copy = spare[: len(codes)]
        for at in range(len(codes)):
            copy[at] = narrow(codes[at])
        if blank_markup(table, copy) | (suspect & _HASHTAG != 0 and blank_hashtags(table, copy)):
            count, _ = _scan(table, copy, words, first, ends)
    for start in range(first, count if table[ord(" ")] & LENIENT else first, _GROUP):
        if _has_triple(words, start, min(start + _GROUP, count)):
            return _unstretch(words, start, count, ends)
    return count


@inner
def _has_triple(words: Words, first: int, end: int) -> bool:
    """Whether a word has a letter three times in a row."""
    units, bounds = words.units, words.bounds
    if not _has_run(units, bounds[first], bounds[end]):
        return False
    while first < end and not _has_run(units, bounds[first], bounds[first + 1]):
        first += 1
    return first < end


@inner
def _has_run(units: Array, start: int, end: int) -> bool:
    found = False
    for at in range(uint64(start + 2), uint64(end)):
        unit = units[at]
        found |= (unit == units[at - uint64(1)]) & (unit == units[at - uint64(2)])
    return found


@inner
def _unstretch(words: Words, first: int, count: int, ends: Array) -> int:
    """Shorten three of a letter to two, and more to one. `aaaa` alone is no word at all."""
    units, bounds, keys = words.units, words.bounds, words.keys
    kept = first
    at = filled = int64(bounds[first])
    for word in range(first, count):
        start, end, state = at, int64(bounds[word + 1]), uint64(0)
        while at < end:
            unit, run = units[at], 1
            while at + run < end and units[at + run] == unit:
                run += 1
            at += run
            if run <= 3 or run < end - start or unit & 0xFFFFF >= _OTHER_ALPHABETS:
                for _ in range(min(run, 2) if run <= 3 else 1):
                    units[filled] = unit
                    filled += 1
                    state = uint64((state + uint64(unit)) * _MULTIPLIER)
        if state:
            keys[kept], bounds[kept + 1] = state >> uint64(32), filled
            if len(ends):
                ends[kept] = ends[word]
            kept += 1
    return kept


@inner
def _scan(table: Array, codes: Array, words: Words, first: int, ends: Array) -> tuple[int, int]:
    """As `add_words`, with no regard to markup; and 1 if there may be some.

    The inner loop is a short cut for plain letters and spaces. It writes the word in hand at every
    character and counts it when it ends, which spares the processor a branch that it could not
    predict. Unsigned indices spare it a check.
    """
    units, bounds, keys = words.units, words.bounds, words.keys
    one, length = uint64(1), uint64(len(codes))
    at, count, filled, state = uint64(0), uint64(first), uint64(bounds[first]), uint64(0)
    width = part = suspect = 0
    while at <= length:
        stop = uint64(0) if part else length
        while at < stop:
            entry = table[codes[at]]
            wider = width + ((entry ^ PLAIN) >> WIDTH_SHIFT)  # too wide unless it is PLAIN
            if wider > WORD_WIDTH:
                break
            keys[count], bounds[count + one], units[filled] = state >> uint64(32), filled, entry
            if len(ends):
                ends[count] = at
            in_word = int64(entry << 31) >> 63  # all ones for a LETTER, else 0
            filled += uint64(-in_word)
            count += uint64(-width & ~in_word) >> uint64(63)
            state = (state + uint64(uint32(entry))) * _MULTIPLIER & uint64(in_word)
            width = wider & in_word
            at += one
        entry = table[uint64(codes[at] + part)] if at < length else SPACE
        if entry == 0:
            return UNFOLDED, 0
        own_width = entry >> WIDTH_SHIFT & WIDTH_MASK
        if entry & MARKUP:
            following = codes[at + one] if at + one < length else ord(" ")
            suspect |= _HASHTAG if codes[at] == ord("#") else may_follow_markup(following)
        if entry & ACCENT:
            if width and not (
                (codes[at] == _DOT and units[filled - one] == uint32(table[_I]))
                or (entry & STRESS and units[filled - one] in _STRESSED)
            ):
                units[filled - one] += uint32(entry)
                state += uint64(uint32(entry)) * _MULTIPLIER
        elif width and (entry & SPACE or width + own_width > WORD_WIDTH):
            keys[count], bounds[count + one] = state >> uint64(32), filled
            if len(ends):
                ends[count] = at
            count += one
            state, width = uint64(0), 0
        if entry & LETTER:
            units[filled] = entry
            filled += one
            state = (state + uint64(uint32(entry))) * _MULTIPLIER
            width += own_width
        part = part + CODE_POINTS if entry & MORE else 0
        at += uint64(part == 0)
    return int64(count), suspect


@inner
def script_of(words: Words, word: int) -> int:
    """The script of a word's first letter."""
    return int(words.units[words.bounds[uint64(word)]] >> SCRIPT_SHIFT)


@inner
def mix(state: Any) -> Any:
    """A 32-bit key in which every bit of `state` counts."""
    state = uint64(uint64(state) * _MIXER)
    return uint32((state ^ state >> uint64(32)) * _MIXER >> uint64(32))


@inner
def pair_key(first: Any, second: Any) -> Any:
    """The key of two keys in a row."""
    return mix((uint64(first) + _EDGE) * _MIXER + uint64(second))


@inner
def gram_keys(words: Words, word: int, keys: Array) -> int:
    """Write the keys of a word's n-grams, with a mark at each edge, and give their number.

    They come by last unit and then by length, from 1 to MAX_ORDER. The opening mark alone is none.
    """
    start = int64(words.bounds[word])
    length = words.bounds[word + 1] - start
    seed = _MIXER * _MULTIPLIER  # keeps n-grams apart from the words that they spell
    one, two, three, four = seed + _EDGE, uint64(0), uint64(0), uint64(0)
    count = 0
    for at in range(length + 1):
        unit = uint64(words.units[uint64(start + at)]) if at < length else _EDGE
        five = four * _MULTIPLIER + unit
        four = three * _MULTIPLIER + unit
        three = two * _MULTIPLIER + unit
        two = one * _MULTIPLIER + unit
        one = seed + unit
        for order, state in enumerate((one, two, three, four, five)):
            keys[uint64(count + order)] = mix(state)
        count += min(at + 2, MAX_ORDER)
    return count
