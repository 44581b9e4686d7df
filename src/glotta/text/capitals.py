"""Bringing text in capitals back to the letter case that its words usually have."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

_WORD = re.compile(r"[^\W\d_]+")
_MOST_WORDS = 30_000


def usual_forms(texts: Iterable[str]) -> list[str]:
    """The commonest words, each in its commonest case. A text's first word says little of that."""
    counts, firsts = Counter[str](), Counter[str]()
    for text in texts:
        words = _WORD.findall(text)
        counts.update(words[1:])
        firsts.update(words[:1])
    forms: dict[str, str] = {}
    for word, _ in counts.most_common(_MOST_WORDS):
        forms.setdefault(word.lower(), word)
    for word, _ in firsts.most_common(_MOST_WORDS // 10):
        forms.setdefault(word.lower(), word.lower())
    return list(forms.values())


def in_usual_case(text: str, forms: Mapping[str, str]) -> str:
    """`forms` is keyed by lower case. A word that it lacks is taken for a name, if it has any."""
    if not forms:
        return text.capitalize()
    text = _WORD.sub(lambda word: forms.get(word[0].lower()) or word[0].capitalize(), text)
    return _WORD.sub(lambda word: word[0][0].upper() + word[0][1:], text, 1)
