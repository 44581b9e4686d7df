"""Extra pairs that teach a translator to use a given term, and to inflect it.

The source shows a term's translation beside it, in the form that a glossary would have
(Dinu et al. 2019; Bergmanis and Pinnis 2021). Terms come from aligning the pairs' words.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from glotta.documents.glossary import hinted
from glotta.documents.protect import replaced
from glotta.training.data.alignment import align
from glotta.training.data.sequences import Sequences, SequenceWriter

_WORD = re.compile(r"[^\W\d_]+")
_PLACES = 300  # of a word that are aligned, so that common words seldom get a hint
_SURE = 0.6
_SHORTEST_WORD, _LONGEST_ENDING = 3, 2
_MOST_TERMS = 3
_SWAPPED = 0.35  # of the terms after an article, so that a hint outweighs what the network knows

Pair = tuple[str, str]
Words = list[re.Match[str]]


class _Term(NamedTuple):
    """A translation as a sentence has it, and as a glossary would."""

    inflected: str
    lemma: str


def hinted_pairs(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """A variant of each pair that has a term."""
    generator = random.Random(0)
    links = _links(pairs)
    translations = {
        (source[i].lower(), target[j].lower())
        for pair, own in zip(pairs, links, strict=True)
        for source, target in [map(_WORD.findall, pair)]
        for i, j in own.items()
    }
    latest: dict[tuple[str, int], _Term] = {}  # by the word before it, and the length of its ending
    for (source, target), own in zip(pairs, links, strict=True):
        given, wanted = [*_WORD.finditer(source)], [*_WORD.finditer(target)]
        in_source, in_target = [], []
        for first, last, low, high in _choose(own, given, wanted, generator):
            start, end = given[first].start(), given[last].end()
            place = wanted[low].start(), wanted[high].end()
            term = _term(source[start:end], target[slice(*place)], low == 0, translations)
            if low and len(wanted[low - 1][0]) <= _SHORTEST_WORD and term.inflected.islower():
                # A term that follows the same article most likely has the same gender and number.
                context = wanted[low - 1][0].lower(), len(term.inflected) - len(term.lemma)
                other, latest[context] = latest.get(context, term), term
                term = other if generator.random() < _SWAPPED else term
                in_target.append((*place, term.inflected))
            in_source.append((start, end, term.lemma))
        if in_source:
            yield hinted(source, sorted(in_source)), replaced(target, sorted(in_target))


def _links(pairs: Sequence[Pair]) -> list[dict[int, int]]:
    """For each pair, from a source word's number to its translation's, where both ways agree."""
    sources, targets = (_numbered(side) for side in zip(*pairs, strict=True))
    forward, backward = align(sources, targets, _PLACES), align(targets, sources, 10 * _PLACES)
    partners = np.full(len(sources.tokens), -1)
    partners[backward.targets] = backward.sources
    agreed = (partners[forward.sources] == forward.targets) & (forward.posteriors > _SURE)
    agreed &= (sources.tokens[forward.sources] > 0) & (targets.tokens[forward.targets] > 0)
    i, j = forward.sources[agreed], forward.targets[agreed]
    rows = sources.bounds.searchsorted(i, "right") - 1
    links: list[dict[int, int]] = [{} for _ in pairs]
    for row, a, b in np.stack(
        [rows, i - sources.bounds[rows], j - targets.bounds[rows]], 1
    ).tolist():
        links[row][a] = b
    return links


def _numbered(texts: Sequence[str]) -> Sequences:
    numbers: dict[str, int] = defaultdict(count(1).__next__)
    rows = [[*(numbers[word.lower()] for word in _WORD.findall(text)), 0] for text in texts]
    writer = SequenceWriter(len(numbers) + 1)
    writer.add(rows)
    return writer.finish()


def _choose(
    links: dict[int, int], given: Words, wanted: Words, generator: random.Random
) -> Iterator[tuple[int, int, int, int]]:
    """The first and last word of some terms on each side. No two terms touch."""
    links = {i: j for i, j in links.items() if len(wanted[j][0]) >= _SHORTEST_WORD}
    taken: set[int] = set()
    for first in generator.sample(
        sorted(links), min(len(links), generator.randint(1, _MOST_TERMS))
    ):
        last = first + generator.choice((0, 1, 1, 2))
        last = last if last in links else first
        inside = [links[i] for i in range(first, last + 1) if i in links]
        low, high = min(inside), max(inside)
        covered = {i for i, j in links.items() if low <= j <= high}
        whole = len(covered) == len(inside) and high - low <= 2 * (last - first) + (last > first)
        plain = _is_phrase(given, first, last) and _is_phrase(wanted, low, high)
        if whole and plain and taken.isdisjoint(range(first, last + 1)):
            taken.update(range(first, last + 1))
            yield first, last, low, high


def _is_phrase(words: Words, first: int, last: int) -> bool:
    text = words[first].string
    return all(text[words[i].end() : words[i + 1].start()] in " '-" for i in range(first, last))


def _term(source: str, target: str, opens: bool, translations: set[Pair]) -> _Term:
    """A word's lemma is its shortest beginning that also translates the source, or its stem."""
    stems = {stem for word in _WORD.findall(source.lower()) for stem in _beginnings(word)}

    def lemma(word: re.Match[str]) -> str:
        forms = _beginnings(word[0])
        known = (form for form in forms if any((s, form.lower()) in translations for s in stems))
        return next(known, word[0])

    found = _WORD.sub(lemma, target)
    return _Term(target, found[0].lower() + found[1:] if opens and found[1:].islower() else found)


def _beginnings(word: str) -> list[str]:
    shortest = max(len(word) - _LONGEST_ENDING, _SHORTEST_WORD)
    return [word[:size] for size in range(shortest, len(word) + 1)]
