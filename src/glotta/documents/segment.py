"""A text taken apart into sentences, and put together again from their translations."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from glotta.documents.accelerators import with_accelerators
from glotta.documents.icu import branches, with_safe_apostrophes
from glotta.documents.profile import DocumentProfile
from glotta.documents.protect import HIDDEN_KINDS, ProtectedSpan, find_spans, replaced
from glotta.documents.sentence import MARK, WORD, Sentence
from glotta.documents.tags import ends_sentence, holds_running_text, partners
from glotta.search.protocol import Hypothesis
from glotta.text.sentences import cut_short, sentence_ends
from glotta.text.tokenizers import BREAKS, without_controls
from glotta.unicode import normalize

_BLOCK = "\x03"  # stands for a span that ends a sentence, as WORD and MARK stand for the others
_STAND_INS = re.compile(f"[{WORD}{MARK}{_BLOCK}]")
_LINE = re.compile(f"[^{BREAKS}{_BLOCK}]+")
_CELL = re.compile(r"(?![ |] )(?:[^ ]++| (?!  |\| ))++")  # wide gaps and bars part columns
_WRAP = re.compile(r"(?<!\s)[ \t]*+\r?\n[ \t]*+(?!\s)")
_AS_PLAIN_TEXT = str.maketrans(WORD + MARK, "0 ")
_LIST_MARKER = re.compile(r"(?:[-*+•>]|#{1,6}|0[.)])\s+")
_LETTER, _LETTER_OR_DIGIT = re.compile(r"[^\W\d_]"), re.compile(r"[^\W_]")
_WORD_OR_SIGN = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e])+|[^\w\s]")


class Document:
    """Whatever is not in one of `sentences` comes through as it is.

    Each branch of an ICU argument is a document within it. If that `counts`, `#` is a number.
    """

    def __init__(self, text: str, profile: DocumentProfile, counts: bool = False) -> None:
        self._profile = profile
        self._own: list[Sentence] = []
        self._gaps: list[str] = []  # before, between and after them
        text = without_controls(text)
        spans = find_spans(text, profile.kinds)
        if "\n" in text and "</" in text:
            text = _unwrapped(text, spans)
            spans = find_spans(text, profile.kinds)
        if "_" in text and {"tag", "placeholder"} <= {*profile.kinds}:
            spans = with_accelerators(text, spans, profile.forms)
        spans = _with_foreign(text, _with_counts(text, spans) if counts else spans, profile)
        outline = replaced(text, [(s.start, s.end, _stand_in(s, text)) for s in spans])
        waiting = iter(spans)

        def take(start: int, end: int) -> list[ProtectedSpan]:
            return [next(waiting) for _ in _STAND_INS.finditer(outline, start, end)]

        def as_written(start: int, end: int) -> str:
            return _STAND_INS.sub(lambda _: next(waiting).text, outline[start:end])

        places = [found.start() for found in _STAND_INS.finditer(outline)]
        pairs = partners([span.text for span in spans]).items()
        self._partners = {places[a]: places[b] for pair in pairs for a, b in (pair, pair[::-1])}
        done = 0
        for start, end in self._stretches(outline):
            self._gaps.append(as_written(done, start))
            self._own.append(Sentence(outline[start:end], take(start, end), profile))
            done = end
        self._gaps.append(as_written(done, len(outline)))
        self._branches = [
            (span.text, start, end, Document(span.text[start:end], profile, counts or plural))
            for span in {span.text: span for span in spans if span.text[0] in "{%"}.values()
            for start, end, plural in branches(span.text)
        ]
        self.sentences: list[Sentence] = self._own + [
            sentence for *_, branch in self._branches for sentence in branch.sentences
        ]

    def joined(self, translations: Iterator[list[Hypothesis]]) -> list[Hypothesis]:
        """The document's translations. The nth has each sentence's nth, or else its last."""
        if not self.sentences:
            return [Hypothesis(self._gaps[0], 0.0, 0.0)] if self._gaps[0] else []
        own = list(islice(translations, len(self._own)))
        inner = [
            branch.joined(translations) or [Hypothesis("", 0.0, 0.0)]
            for *_, branch in self._branches
        ]
        joined = []
        for rank in range(max(map(len, own + inner))):
            chosen = [each[min(rank, len(each) - 1)] for each in own + inner]
            texts = [each.text for each in chosen]
            text = "".join(map(str.__add__, self._gaps, (*texts[: len(own)], ""), strict=True))
            if inner:
                text = self._with_branches(text, texts[len(own) :])
            joined.append(Hypothesis.of(text, chosen))
        return joined

    def _with_branches(self, text: str, translations: Sequence[str]) -> str:
        changes: dict[str, list[tuple[int, int, str]]] = {}
        for (argument, start, end, _), new in zip(self._branches, translations, strict=True):
            changes.setdefault(argument, []).append((start, end, new))
        for argument in sorted(changes, key=len, reverse=True):
            text = text.replace(argument, replaced(argument, changes[argument]))
        return with_safe_apostrophes(text)

    def _stretches(self, outline: str) -> Iterator[tuple[int, int]]:
        """The stretches to translate, without the spaces and tags around them."""
        profile = self._profile
        has_words = (_LETTER if "number" in profile.kinds else _LETTER_OR_DIGIT).search
        for found in _lines(outline):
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


def _lines(outline: str) -> Iterator[re.Match[str]]:
    """Each line, or each of its columns."""
    for line in _LINE.finditer(outline):
        if "   " in line[0] or " | " in line[0]:
            yield from _CELL.finditer(outline, *line.span())
        else:
            yield line


def _stand_in(span: ProtectedSpan, text: str) -> str:
    if span.text == "|" or (span.text[0] == "<" and ends_sentence(span.text)):
        return _BLOCK
    if (
        span.kind == "emoji"
        and span.text[0] == "\\"
        and not text[span.end : span.end + 1].islower()
    ):
        return _BLOCK
    return MARK if span.kind in HIDDEN_KINDS else WORD


def _between(text: str, spans: list[ProtectedSpan]) -> Iterator[tuple[int, int]]:
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    return zip(edges[::2], edges[1::2], strict=True)


def _unwrapped(text: str, spans: list[ProtectedSpan]) -> str:
    """The text with a space for each line break that HTML shows as one."""
    pairs, changes, until = partners([span.text for span in spans]), [], 0
    for index, (start, end) in enumerate(_between(text, spans)):
        beside = [span.text for span in spans[max(index - 1, 0) : index + 1]]
        if 0 < index <= until and (text[start:end].strip() or not any(map(ends_sentence, beside))):
            wraps = _WRAP.finditer(text, start, end)
            changes += [(*wrap.span(), " ") for wrap in wraps]
        if index in pairs and holds_running_text(spans[index].text):
            until = max(until, pairs[index])
    return replaced(text, changes)


def _with_counts(text: str, spans: list[ProtectedSpan]) -> list[ProtectedSpan]:
    places = (at for ends in _between(text, spans) for at in range(*ends) if text[at] == "#")
    return sorted([*spans, *(ProtectedSpan(at, at + 1, "placeholder", "#") for at in places)])


def _with_foreign(
    text: str, spans: list[ProtectedSpan], profile: DocumentProfile
) -> list[ProtectedSpan]:
    """The spans, and also the signs, names and words whose characters the network never saw."""
    foreign = profile.foreign
    if foreign is None or not foreign.search(text):
        return spans
    found = list(spans)
    for start, end in _between(text, spans):
        for match in _WORD_OR_SIGN.finditer(text, start, end):
            word = normalize("NFC", match[0])
            unseen = len(foreign.findall(word))
            if unseen > len(word) / 2 or (unseen and word.istitle()):
                kind = "placeholder" if word[0].isalpha() else "emoji"
                found.append(ProtectedSpan(*match.span(), kind, match[0]))
    return sorted(found)
