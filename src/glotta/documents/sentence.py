"""One sentence on its way through a translator: masked for the network, then restored."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from glotta.documents.glossary import Glossary, Term, hinted, missing_terms
from glotta.documents.loops import seems_to_loop, without_loops
from glotta.documents.names import with_names_mended
from glotta.documents.profile import DocumentProfile
from glotta.documents.protect import (
    PLACEHOLDERS,
    ProtectedSpan,
    arguments,
    find_spans,
    is_unnumbered,
    replaced,
)
from glotta.documents.restore import Alignment, InlineTag, insertions, size
from glotta.text.capitals import in_usual_case, truecased
from glotta.text.tokenizers import normalise

# In an outline, these stand for a span that takes a word's place, and for an inline tag.
WORD, MARK = "\x01", "\x02"
_STAND_IN = re.compile(f"([{WORD}{MARK}])")
_PLACEHOLDER = re.compile(rf" ?([{PLACEHOLDERS}])\d*")
_CONTENT = re.compile(rf"[\w{PLACEHOLDERS}]")
_LETTER = re.compile(r"[^\W\d_]")
_TERM = "term"  # the kind of a span that holds a term's translation
_Place = tuple[int, int, ProtectedSpan | None]  # a stretch of an output, and what belongs there


class Sentence:
    """`source` is its masked text. The network reads `prompt`, which adds hints for its `terms`."""

    def __init__(self, outline: str, spans: list[ProtectedSpan], profile: DocumentProfile) -> None:
        self._outline, self._spans, self._profile = outline, spans, profile
        self._ordered = [span for span in spans if any(map(is_unnumbered, arguments(span.text)))]
        self._looping: dict[str, bool] = {}  # for each output that has been looked at
        self._tags: list[InlineTag] = []
        # Each placeholder with its span, and the inline tag that stands in if the network loses it.
        self._masked: list[tuple[str, ProtectedSpan, InlineTag]] = []
        pieces = _STAND_IN.split(outline.translate(profile.plain))
        source = pieces[0]
        for span, stand_in, rest in zip(spans, pieces[1::2], pieces[2::2], strict=True):
            before = " " * source[-1:].isspace()
            if stand_in == MARK:
                self._tags.append(
                    InlineTag(span.text, size(source), before, " " * rest[:1].isspace())
                )
                if span.kind != "tag" and _CONTENT.match(rest):
                    source += " "
                elif not _CONTENT.match(rest) and not rest[:1].isspace() and rest:
                    source = source.rstrip()
            else:
                placeholder = (
                    profile.placeholders
                    and profile.placeholders[len(self._masked) % len(profile.placeholders)]
                )
                self._masked.append(
                    (placeholder, span, InlineTag(span.text, size(source), " ", " "))
                )
                source += placeholder + span.shown
            source += rest
        self.source = normalise(source if source.isprintable() else " ".join(source.split()))
        self._shouted = False
        self._recase: Callable[[str], str] = str  # for a term's translation that opens the output
        if profile.keeps_case and self.source.isupper():
            usual = in_usual_case(self.source, profile.forms)
            self.source, self._shouted = usual, usual != self.source
        self.lowered = False  # its first letter
        if profile.subwords and profile.keeps_case:
            usual = truecased(self.source, profile.forms, profile.subwords)
            self.source, self.lowered = usual, usual[:1] != self.source[:1]
        wordless = self._masked and not _LETTER.search(self.source)
        self.prompt = "" if wordless else self.source
        self.terms: list[Term] = []
        self._glossary: Glossary | None = None
        self._replaced: dict[ProtectedSpan, str] = {}  # the term, for a span of its translation

    @property
    def written(self) -> str:
        """The sentence as the document has it."""
        texts = (span.text for span in self._spans)
        return _STAND_IN.sub(lambda _: next(texts), self._outline) if self._spans else self._outline

    def with_terms(self, glossary: Glossary) -> Sentence:
        """This sentence, bound to a glossary."""
        # The network would not see all of `MP3 player`, and a lone term needs no network.
        written = self.written
        found = glossary.find(written)
        whole = [
            term
            for term in found
            if (spans := self._covered(term))
            or (spans == [] and term.end - term.start == len(written) and not term.plural)
        ]
        sentence = self._protecting(whole) if whole else self
        sentence._glossary = glossary
        sentence.terms = found if sentence.source == written else glossary.find(sentence.source)
        if sentence.terms and self._profile.takes_hints:
            sentence.prompt = hinted(sentence.source, [term[:3] for term in sentence.terms])
        return sentence

    def insisting(self, output: str) -> Sentence | None:
        """The sentence with a placeholder for each term that `output` lacks, if it lacks any."""
        lacking = {term.target.lower() for term in missing_terms(self.terms, output)}
        if not (lacking and self._glossary):
            return None
        found = self._glossary.find(self.written)
        terms = [t for t in found if t.target.lower() in lacking and self._covered(t) == []]
        return self._protecting(terms).with_terms(self._glossary) if terms else None

    def _stretches(self) -> Iterator[tuple[int, int, ProtectedSpan]]:
        """Where each span is in `written`."""
        shift = 0
        for found, span in zip(_STAND_IN.finditer(self._outline), self._spans, strict=True):
            yield found.start() + shift, found.start() + shift + len(span.text), span
            shift += len(span.text) - 1

    def _covered(self, term: Term) -> list[ProtectedSpan] | None:
        """The spans within a term of `written`. None if it lies in one, as in a URL."""
        met = [s for s in self._stretches() if s[0] < term.end and term.start < s[1]]
        inside = all(term.start <= a and b <= term.end and p.kind != _TERM for a, b, p in met)
        return [span for *_, span in met] if inside else None

    def _protecting(self, terms: list[Term]) -> Sentence:
        """The sentence with these terms of `written` as spans that hold their translations."""
        written = self.written
        new = [
            (t.start, t.end, WORD, ProtectedSpan(t.start, t.end, _TERM, t.target)) for t in terms
        ]
        terms_replaced = {span: written[start:end] for start, end, _, span in new}
        for (start, end, span), stand_in in zip(
            self._stretches(), _STAND_IN.findall(self._outline), strict=True
        ):
            if not any(term.start <= start < term.end for term in terms):
                new.append((start, end, stand_in, span))
        new.sort()
        outline = replaced(written, [change[:3] for change in new])
        sentence = Sentence(outline, [change[3] for change in new], self._profile)
        sentence._replaced = self._replaced | terms_replaced
        sentence._recase = (
            str.upper if written.isupper() else _sentence_case if written[0].isupper() else str
        )
        return sentence

    def flaws(self, output: str) -> int:
        """A count of what is wrong with an output, on the face of it."""
        lost = len(self._fill(output)[1]) if self._masked else 0
        empty = not _CONTENT.search(output)
        lost += len(missing_terms(self.terms, output)) if self.terms else 0
        return lost + self._loops(output) + 2 * (empty or not self.keeps_order(output))

    def keeps_order(self, output: str) -> bool:
        """Whether the arguments that get their values by their order, such as `%s`, are in it."""
        if len(self._ordered) < 2:
            return True
        return [
            span for *_, span in self._places(output)[0] if span in self._ordered
        ] == self._ordered

    def in_pieces(self) -> list[tuple[str, Sentence]]:
        """Pieces with one such argument each, to translate apart, and the space before each."""
        places = [found.start() for found in _STAND_IN.finditer(self._outline)]
        cuts = [self._spans.index(span) for span in self._ordered[1:]]
        pieces, space = [], ""
        for first, stop in pairwise([0, *cuts, len(places)]):
            start, end = places[first] if first else 0, [*places, len(self._outline)][stop]
            outline = self._outline[start:end].rstrip()
            pieces.append((space, Sentence(outline, self._spans[first:stop], self._profile)))
            space = self._outline[start + len(outline) : end]
        return pieces

    @property
    def masked(self) -> list[tuple[str, str, str]]:
        """Each placeholder of `source`, the text that it stands for, and the text that it gets."""
        return [(key, self._replaced.get(s, s.text), s.text) for key, s, _ in self._masked]

    @property
    def has_tags(self) -> bool:
        return bool(self._tags)

    def _loops(self, output: str) -> bool:
        if output not in self._looping:
            self._looping[output] = not self._profile.repeats and seems_to_loop(self.source, output)
        return self._looping[output]

    def restore(self, output: str, align: Callable[[str, str], Alignment]) -> str:
        """An output as finished text, with every span of the source in it once."""
        if not output.strip():  # all of it went around a network that knows no placeholders
            return self._recase(self.written)
        if self._loops(output):
            output = without_loops(self.source, output)
        if self._profile.words:
            output = with_names_mended(self.prompt, output, self._profile.forms)
        output = _sentence_case(output) if self.lowered else output
        text = output.upper() if self._shouted else output
        changes, lost = self._fill(text)
        if tags := sorted(self._tags + lost, key=lambda tag: tag.place):
            changes += insertions(self.source, text, tags, align(self.source, output))
            changes.sort(key=lambda change: change[:2])
        return replaced(text, changes).strip() or self.source

    def _fill(self, output: str) -> tuple[list[tuple[int, int, str]], list[InlineTag]]:
        """The changes that put each span where the output has room for it, and the spans left."""
        places, lost = self._places(output)
        return [(start, end, self._text_of(span, start)) for start, end, span in places], lost

    def _text_of(self, span: ProtectedSpan | None, place: int) -> str:
        if span and span.kind == _TERM and (self._shouted or place == 0):
            return self._recase(span.text)
        return span.text if span else ""

    def _places(self, output: str) -> tuple[list[_Place], list[InlineTag]]:
        waiting, changes = list(self._masked), list[_Place]()

        def put(start: int, end: int, fits: Callable[[str, ProtectedSpan], bool]) -> bool:
            for entry in waiting:
                if fits(*entry[:2]):
                    waiting.remove(entry)
                    changes.append((start, end, entry[1]))
                    return True
            return False

        for found in _PLACEHOLDER.finditer(output):
            if not put(found.start(1), found.end(), lambda placeholder, _: placeholder == found[1]):  # noqa: B023
                changes.append((*found.span(), None))
        if waiting:
            # The network may have written a number out, rightly or wrongly, for its placeholder.
            numbers = find_spans(_PLACEHOLDER.sub(lambda m: "_" * len(m[0]), output), ["number"])
            wrong = [n for n in numbers if not put(*n[:2], lambda _, p: p.identity == n.identity)]  # noqa: B023
            for number in wrong:
                put(*number[:2], lambda _, span: span.kind == "number")
        return sorted(changes, key=lambda place: place[:2]), [tag for _, _, tag in waiting]


def _sentence_case(text: str) -> str:
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.islower() else text
