"""Bringing words back to the letter case that they usually have."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

_WORD = re.compile(r"[^\W\d_]+")
_CAPITALISED = r"[A-ZÀ-ÞΑ-ΩА-Я][^\W\d_]*"
_CAPITALISED_RUN = re.compile(rf"\b{_CAPITALISED}(?:(?:\.? |-){_CAPITALISED})*")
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


def truecased(text: str, forms: Mapping[str, str], size: Callable[[str], int]) -> str:
    """A text without the capitals that would hide a common word, as in `Buyer will pay Seller`.

    A capital does so where it gives the word a larger `size` in subwords. It stays if the word
    stands beside a name, as in `Tom Baker`.
    """

    def lowered(run: re.Match[str]) -> str:
        words = _WORD.findall(run[0])
        if not all(forms.get(word.lower(), word).islower() and word.istitle() for word in words):
            return run[0]
        return _WORD.sub(lambda w: min(w[0], w[0].lower(), key=size), run[0])

    return _CAPITALISED_RUN.sub(lowered, text)


def truecased_pair(
    source: str, target: str, forms: Mapping[str, str], size: Callable[[str], int]
) -> tuple[str, str]:
    """A pair to train on. Its target opens in lower case if its source now does, but for a name."""
    usual, first = truecased(source, forms, size), _WORD.match(target)
    if usual[:1] != source[:1] and first and first[0].istitle() and first[0] not in usual.split():
        target = target[0].lower() + target[1:]
    return usual, target
