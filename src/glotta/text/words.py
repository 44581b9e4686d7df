"""What counts as a word, with or without spaces in its script."""

import re
import unicodedata
from itertools import groupby

JOINERS = "'’-\u200c\u200d"  # what can stand inside a word beside letters, marks and digits
LONGEST_WORD = 64
# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han and Yi.
UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\ua4cf\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003ffff]"
)


def is_word_character(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" and character not in "\ufe0e\ufe0f"


def is_word(text: str) -> bool:
    return any(map(is_word_character, text))


def goes_on(character: str) -> bool:
    """Whether a character can continue a word."""
    return is_word_character(character) or character in JOINERS


def words_in(chunk: str) -> list[str]:
    """The words in a text without spaces: `(well-known)` has one, and `and/or` two."""
    if chunk.isalnum():
        return [chunk]
    runs = ("".join(run) for inside, run in groupby(chunk, goes_on) if inside)
    return [word for run in runs for part in run.split("--") if (word := part.strip(JOINERS))]


def count_words(line: str) -> int:
    """What lies between spaces. In a script without them, each character counts as a word."""
    if line.isascii() or not UNSPACED.search(line):
        return len(line.split())
    return len(UNSPACED.sub(" x ", line).split())
