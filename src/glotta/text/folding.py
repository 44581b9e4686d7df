"""What each character counts as, whatever its case, width or accent encoding.

A letter folds to a 32-bit *unit*, and an accent adds its own number to the unit before it. So a
precomposed letter and its decomposed form give the same unit, and no text needs normalising.

An entry of the table holds, from the low bits up: the unit (32 bits, of which the top 10 name the
script), flags (24), the width (6) and PLAIN. A word ends when its widths pass WORD_WIDTH, which
cuts the scripts that have no spaces into short pieces.
"""

import re
import unicodedata
import zlib
from functools import cache

import numpy as np

from glotta.kernels import Array
from glotta.kernels.pinned import untouched

CODE_POINTS = 0x110000
MAX_PARTS = 4  # a ligature has one entry for each letter, CODE_POINTS apart
WORD_WIDTH = 40

LETTER = 1 << 32  # part of a word
ACCENT = 1 << 33  # joins the unit before it; a character to ignore is an accent that adds 0
SPACE = 1 << 34  # ends a word
MORE = 1 << 35  # another part follows
MARKUP = 1 << 36  # may belong to a tag or an address
STRESS = 1 << 38  # an accent that counts for nothing on a Cyrillic vowel
LENIENT = 1 << 39  # on the entry for a space, in the table of a lenient folding
SCRIPT_SHIFT = 22
WIDTH_SHIFT, WIDTH_MASK = 56, 63
PLAIN = 1 << 62  # a letter or a space, and nothing else: the scanner's fast case

ONE_LETTER_WORDS = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "YI")  # scripts
DOT_ABOVE = "\u0307"  # counts for nothing on an i, where lower-casing İ leaves it behind

_PAGE_BITS = 6
_WIDTHS = dict.fromkeys(ONE_LETTER_WORDS, WORD_WIDTH) | dict.fromkeys(
    ("THAI", "LAO", "KHMER", "MYANMAR"), WORD_WIDTH // 4
)
# Vowel signs that Unicode composes with the sign before them, though their combining class is 0.
_COMPOSING = frozenset(
    "\u09be\u09d7\u0b3e\u0b56\u0b57\u0bbe\u0bd7\u0cc2\u0cd5\u0cd6\u0d3e\u0d57\u0dcf\u0ddf"
    "\u102e\u1b35"
)
# Characters that writers use for one another: two schwas, comma and cedilla, and apostrophes.
_SAME = str.maketrans("ǝ\u0326ʹʻʼʽʾʿˈꞌ’", "ə\u0327" + "'" * 9)
_IGNORED = frozenset("\u0640\u034f\u3164\u115f\u1160\uffa0")  # tatweel and fillers
# Points and vowel marks that most writers of Hebrew and Arabic leave out, and Vedic tones.
_OPTIONAL = re.compile("[\u0591-\u05c7\u0610-\u061a\u064b-\u0652\u0670\u06d6-\u06ed\u0951\u0952]")


class Folding:
    """The table for one way of reading. It is filled page by page as characters are met.

    With `letters_only`, all but letters separates words. Otherwise digits belong to words, and
    each punctuation mark, symbol and emoji is a word of its own. A `lenient` reading also passes
    over optional marks, stretched letters and lists of hashtags.
    """

    def __init__(self, letters_only: bool, lenient: bool) -> None:
        self.letters_only, self.lenient = letters_only, lenient
        self.table = untouched(MAX_PARTS * CODE_POINTS, np.int64)
        self._filled: set[int] = set()
        self.learn(np.arange(128, dtype=np.uint32))

    def learn(self, codes: Array) -> None:
        """Fill in the entries for these code points."""
        pages = np.flatnonzero(np.bincount(codes >> _PAGE_BITS)).tolist()
        for page in set(pages) - self._filled:
            for code in range(page << _PAGE_BITS, (page + 1) << _PAGE_BITS):
                # Last part first, so that a kernel in another thread never sees half a ligature.
                for part, entry in reversed(list(enumerate(self._entries(chr(code))))):
                    self.table[part * CODE_POINTS + code] = entry
            self._filled.add(page)

    def _entries(self, character: str) -> list[int]:
        folded = character = character.replace("\u2139", "\U0001f6c8")  # an emoji filed as a letter
        if unicodedata.category(character)[0] != "S" or "FULLWIDTH" in _name(character):
            folded = unicodedata.normalize("NFKD", character).upper().casefold()
            folded = unicodedata.normalize("NFKD", folded)
        folded = folded.replace("i" + DOT_ABOVE, "i")
        entries: list[int] = []
        for entry in map(self._entry, folded.translate(_SAME)):
            if entry & ACCENT and entries and not entries[-1] & SPACE:
                entries[-1] += entry & 0xFFFFFFFF
            else:
                entries.append(entry)
        *first, last = entries[:MAX_PARTS]
        if not first and last & (LETTER | SPACE) and not last & MARKUP:
            return [last | PLAIN]
        return [*(entry | MORE for entry in first), last]

    def _entry(self, character: str) -> int:
        category, name = unicodedata.category(character), _name(character)
        flags = MARKUP if self.letters_only and character in "<&@./[\x1b0123456789" else 0
        if self.lenient:
            if category == "Mn" and _OPTIONAL.match(character):
                return ACCENT
            flags = {" ": LENIENT, "#": MARKUP, "\u0301": STRESS}.get(character, flags)
        if character.isspace() or character == "\u200b":
            return SPACE | flags
        if category in ("Cc", "Cf", "Me") or character in _IGNORED or "VARIATION SEL" in name:
            return ACCENT | flags
        if (
            unicodedata.combining(character)
            or character in _COMPOSING
            or name.startswith(("HANGUL JUNGSEONG", "HANGUL JONGSEONG"))
        ):
            return ACCENT | flags | zlib.crc32(ord(character).to_bytes(4, "little")) >> 13
        if category[0] in "LM" or (category[0] == "N" and not self.letters_only):
            script = name.replace("-", " ").partition(" ")[0]
            width = _WIDTHS.get(script, 1)
            return (
                LETTER
                | ord(character)
                | script_number(script) << SCRIPT_SHIFT
                | width << WIDTH_SHIFT
            )
        if self.letters_only:
            return SPACE | flags
        return LETTER | ord(character) | WORD_WIDTH << WIDTH_SHIFT


def script_number(name: str) -> int:
    """The number of a script, given the first word of its letters' Unicode names."""
    return zlib.crc32(name.encode()) % 1021 + 1


@cache
def folding(letters_only: bool, lenient: bool = False) -> Folding:
    """The process's table for this way of reading."""
    return Folding(letters_only, lenient)


def _name(character: str) -> str:
    return unicodedata.name(character, "")
