"""A text taken apart into sentences, and put together again from their translations."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise

from glotta.documents.profile import DocumentProfile
from glotta.documents.protect import HIDDEN_KINDS, ProtectedSpan, find_spans, replaced
from glotta.documents.sentence import MARK, WORD, Sentence
from glotta.documents.tags import ends_sentence, partners
from glotta.search.protocol import Hypothesis
from glotta.text.sentences import cut_short, sentence_ends
from glotta.text.tokenizers import BREAKS, without_controls

_BLOCK = "\x03"  # stands for a tag that ends a sentence, as WORD and MARK stand for other parts
_STAND_INS = re.compile(f"[{WORD}{MARK}{_BLOCK}]")
_LINE = re.compile(f"[^{BREAKS}{_BLOCK}]+")
_AS_PLAIN_TEXT = str.maketrans(WORD + MARK, "0 ")
_LIST_MARKER = re.compile(r"(?:[-*+•>]|#{1,6}|0[.)])\s+")
_LETTER, _LETTER_OR_DIGIT = re.compile(r"[^\W\d_]"), re.compile(r"[^\W_]")
_WORD_OR_SIGN = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e])+|[^\w\s]")


class Document:
    """Whatever is not in one of `sentences` comes through as it is."""

    def __init__(self, text: str, profile: DocumentProfile) -> None:
        self._profile = profile
        self.sentences: list[Sentence] = []
        self._gaps: list[str] = []  # before, between and after them
        text = without_controls(text)
        parts = _with_foreign(text, find_spans(text, profile.kinds), profile)
        outline = replaced(text, [(part.start, part.end, _stand_in(part)) for part in parts])
        waiting = iter(parts)

        def take(start: int, end: int) -> list[ProtectedSpan]:
            return [next(waiting) for _ in _STAND_INS.finditer(outline, start, end)]

        def as_written(start: int, end: int) -> str:
            return _STAND_INS.sub(lambda _: next(waiting).text, outline[start:end])

        places = [found.start() for found in _STAND_INS.finditer(outline)]
        pairs = partners([part.text for part in parts]).items()
        self._partners = {places[a]: places[b] for pair in pairs for a, b in (pair, pair[::-1])}
        done = 0
        for start, end in self._spans(outline):
            self._gaps.append(as_written(done, start))
            self.sentences.append(Sentence(outline[start:end], take(start, end), profile))
            done = end
        self._gaps.append(as_written(done, len(outline)))

    def joined(self, translations: Iterator[list[Hypothesis]]) -> list[Hypothesis]:
        """The document's translations. The nth has each sentence's nth, or else its last."""
        own = list(islice(translations, len(self.sentences)))
        if not own:
            return [Hypothesis(self._gaps[0], 0.0, 0.0)] if self._gaps[0] else []
        joined = []
        for rank in range(max(map(len, own))):
            texts, log_probs, scores = zip(*(h[min(rank, len(h) - 1)] for h in own), strict=True)
            text = "".join(map(str.__add__, self._gaps, (*texts, "")))
            joined.append(Hypothesis(text, sum(log_probs), sum(scores) / len(scores)))
        return joined

    def _spans(self, outline: str) -> Iterator[tuple[int, int]]:
        """The stretches to translate, without the spaces and marks around them."""
        profile = self._profile
        has_words = (_LETTER if "number" in profile.kinds else _LETTER_OR_DIGIT).search
        for found in _LINE.finditer(outline):
            line = found[0].translate(_AS_PLAIN_TEXT)
            whole = not profile.splits and len(line) <= profile.longest
            ends = [0]
            for end in [len(line)] if whole else sentence_ends(line, profile.language):
                ends += cut_short(line, ends[-1], end, profile.longest)
            for start, end in pairwise(ends):
                piece = line[start:end].rstrip()
                start, end = start + len(piece) - len(piece.lstrip()), start + len(piece)
                if marker := _LIST_MARKER.match(line, start, end):
                    start = marker.end()
                if has_words(line, start, end):
                    yield self._widened(outline, found.start() + start, found.start() + end)

    def _widened(self, outline: str, start: int, end: int) -> tuple[int, int]:
        """Take in the tags at the edges whose partners are inside."""
        while start and start <= self._partners.get(start - 1, -1) < end:
            start -= 1
        while start <= self._partners.get(end, -1) < end:
            end += 1
        return start, end


def _stand_in(part: ProtectedSpan) -> str:
    if part.text[0] == "<" and ends_sentence(part.text):
        return _BLOCK
    return MARK if part.kind in HIDDEN_KINDS else WORD


def _with_foreign(
    text: str, parts: list[ProtectedSpan], profile: DocumentProfile
) -> list[ProtectedSpan]:
    """The parts, and also the signs, names and words whose characters the network never saw."""
    foreign = profile.foreign
    if foreign is None or not foreign.search(text):
        return parts
    found = list(parts)
    edges = [0, *(edge for part in parts for edge in part[:2]), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for match in _WORD_OR_SIGN.finditer(text, start, end):
            word = unicodedata.normalize("NFC", match[0])
            unseen = len(foreign.findall(word))
            if unseen > len(word) / 2 or (unseen and word.istitle()):
                kind = "placeholder" if word[0].isalpha() else "emoji"
                found.append(ProtectedSpan(*match.span(), kind, match[0]))
    return sorted(found)
