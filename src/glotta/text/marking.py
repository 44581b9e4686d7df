"""Inline casing: a reversible spelling in which a word looks the same wherever it stands.

Every word is in lower case and follows a space. A mark after it tells its case, and a mark before
the space says that the space is not real. With C for CAPITALISED and J for JOINED, `(Cancel)` is
`(J cancelC)` and `L'écran` is `l'JC écran`.
"""

import re

CAPITALISED, UPPER, JOINED = "\x0e", "\x0f", "\x10"  # `visible` takes them out of users' text
MARKS = CAPITALISED + UPPER + JOINED

_LETTERS = r"[^\W\d_]+"
_ELISION = rf"(?:'{JOINED})?"  # it stays with its word, so that `l'` can be one subword
_AFTER_A_SIGN = re.compile(r"(?<=[!-/:-@\[-`{-~«“‘’¿¡])(?=[^\W\d_])")
_WORD = re.compile(f"({_LETTERS}){_ELISION}")
_MARKED_WORD = re.compile(f"({_LETTERS}{_ELISION})([{CAPITALISED}{UPPER}])")
_NO_MARKS = dict.fromkeys(map(ord, MARKS))
# The stretches of a marked text that no subword may cross.
STRETCH = re.compile(
    rf" ?(?:[^\W\d_]{{1,100}}{_ELISION}|\d|(?:[^\w {CAPITALISED}{UPPER}]|_){{1,100}})|[^ ]"
)


def marked(text: str) -> str:
    """A word in mixed case, such as `iPhone`, stays as it is written."""
    return _WORD.sub(_mark_case, _AFTER_A_SIGN.sub(f"{JOINED} ", text.translate(_NO_MARKS)))


def unmarked(text: str) -> str:
    """The text that a marked one spells. Marks that fit nothing are left out."""
    return _MARKED_WORD.sub(_restore_case, text).replace(f"{JOINED} ", "").translate(_NO_MARKS)


def _mark_case(word: re.Match[str]) -> str:
    written, lower = word[0], word[0].lower()
    if written != lower and lower[: len(word[1])].isalpha():
        if written == lower.capitalize():
            return lower + CAPITALISED
        if written == lower.upper():
            return lower + UPPER
    return written


def _restore_case(word: re.Match[str]) -> str:
    return word[1].capitalize() if word[2] == CAPITALISED else word[1].upper()
