"""Attention for a person to read: tokens joined into words, and placeholders as their text."""

import codecs
import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glotta.documents.glossary import HINT, HINT_END, TERM
from glotta.documents.protect import PLACEHOLDERS
from glotta.models.codec import Codec
from glotta.search.protocol import Floats, Pass
from glotta.text.marking import JOINED, MARKS, unmarked
from glotta.text.tokenizers import Tokenizer
from glotta.unicode import normalize

_SIGNS = MARKS + TERM + HINT + HINT_END  # each belongs to the word before it
_HINTS = str.maketrans({TERM: "", HINT: " →", HINT_END: ""})
_LETTER = r"(?:[^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]|[\u0300-\u036f\u064b-\u065f\u0900-\u0dff])"
_INSIDE_A_WORD = re.compile(rf"{_LETTER}(?:{_LETTER}|')|[\d{PLACEHOLDERS}]\d")
_PLACEHOLDER = re.compile(rf"([{PLACEHOLDERS}])\d*")


class Attention(NamedTuple):
    """Weights with a row for each of `target`, which sums to 1, and a column for each of `source`.

    Subwords are joined into words. Both sides end in the end mark, an empty string.
    """

    source: list[str]
    target: list[str]
    weights: Floats


def readable(codec: Codec, done: Pass, weights: Floats) -> Attention:
    """From the weights between the tokens of a pass, with its source in reading order."""
    source = codec.finish(done.source[:-1])[:-1]
    columns, first_columns = _labels(codec.source, source, [each[:2] for each in done.masked])
    rows, first_rows = _labels(codec.target, done.target, [each[::2] for each in done.masked])
    for labels in (columns, rows) if done.lowered else ():
        labels[0] = re.sub(r"\w", lambda letter: letter[0].upper(), labels[0], count=1)
    sums = np.add.reduceat(np.add.reduceat(weights, first_columns, 1), first_rows)
    return Attention(columns, rows, np.divide(sums, sums.sum(axis=1, keepdims=True)))


def _labels(
    tokenizer: Tokenizer, tokens: list[int], waiting: list[tuple[str, str]]
) -> tuple[list[str], list[int]]:
    """The labels of some tokens and their end mark, and the index of each label's first token.

    `waiting` holds each placeholder with its text, until that is used.
    """
    decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
    pieces = [decoder.decode(tokenizer.pieces[token]) for token in tokens]
    labels, starts = list[str](), list[int]()
    for index, (before, piece) in enumerate(pairwise(["", *pieces])):
        # A token that is only the first bytes of a character has no text yet.
        if index == 0 or (before and labels[-1].strip()):
            labels.append("")
            starts.append(index)
        labels[-1] += piece
        if len(labels) > 1 and _goes_on(labels[-2], labels[-1], tokenizer.subwords):
            labels[-2:] = ["".join(labels[-2:])]
            starts.pop()

    def text_of(found: re.Match[str]) -> str:
        own = [index for index, (placeholder, _) in enumerate(waiting) if placeholder == found[1]]
        return waiting.pop(own[0])[1] if own else "…"

    texts = [
        unmarked(label.lstrip() if JOINED in before else label).translate(_HINTS)
        for before, label in pairwise(["", *labels])
    ]
    texts = [_PLACEHOLDER.sub(text_of, normalize("NFC", text)) for text in texts]
    return [*texts, ""], [*starts, len(tokens)]


def _goes_on(before: str, label: str, subwords: bool) -> bool:
    if not label:
        return False
    if label[0] in _SIGNS or unicodedata.category(label[0]).startswith("M"):
        return True
    return subwords and bool(_INSIDE_A_WORD.match(before[-1] + label[0]))
