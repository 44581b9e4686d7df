"""Documents through a network: memory first, then search, checks, second tries and restoring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glotta.documents.glossary import Glossary
from glotta.documents.paragraphs import Unwrapped
from glotta.documents.profile import DocumentProfile
from glotta.documents.restore import Alignment
from glotta.documents.segment import Document
from glotta.documents.sentence import Sentence
from glotta.search.protocol import Hypothesis, Pass

Ranked = list[Hypothesis]  # the best first

_ALIGNED_AT_ONCE = 500  # sentences, whose maps are kept in memory
_SECOND_BEAM = 5  # for a sentence whose best output has a flaw


@dataclass(frozen=True)
class DocumentTranslator:
    """`search` takes sources, a beam and how many hypotheses are wanted for each."""

    profile: DocumentProfile
    search: Callable[[list[str], int, int], list[Ranked]]
    align: Callable[[list[tuple[str, str]]], list[Alignment]]
    recall: Callable[[str], str | None]
    glossary: Glossary | None
    beam: int
    wanted: int

    def translate(self, texts: Sequence[str]) -> list[Ranked]:
        unwrapped = [*map(Unwrapped, texts)]
        documents = [Document(each.text, self.profile) for each in unwrapped]
        sentences = [sentence for document in documents for sentence in document.sentences]
        written = [sentence.written for sentence in sentences]
        found = iter(with_memory(written, self.recall, self.wanted, self._chosen(sentences)))
        return [
            [Hypothesis.of(text.wrapped(each.text), [each]) for each in document.joined(found)]
            for text, document in zip(unwrapped, documents, strict=True)
        ]

    def _chosen(self, sentences: list[Sentence]) -> Callable[[list[int]], list[Ranked]]:
        return lambda indexes: self._sentences([sentences[index] for index in indexes])

    def _sentences(self, sentences: list[Sentence]) -> list[Ranked]:
        if self.glossary:
            sentences = [sentence.with_terms(self.glossary) for sentence in sentences]
        found = self._searched(sentences)
        # A term that no hypothesis uses goes around the network, as a placeholder does.
        while insisting := {
            index: protected
            for index, sentence in enumerate(sentences)
            if sentence.terms and (protected := sentence.insisting(found[index][0].text))
        }:
            again = self._searched([*insisting.values()])
            for (index, sentence), hypotheses in zip(insisting.items(), again, strict=True):
                sentences[index], found[index] = sentence, hypotheses
        restored = []
        for start in range(0, len(sentences), _ALIGNED_AT_ONCE):
            own = [*zip(sentences[start : start + _ALIGNED_AT_ONCE], found[start:], strict=False)]
            pairs = [(s.source, h.text) for s, f in own if s.has_tags for h in f[: self.wanted]]
            aligned = dict(zip(pairs, self.align(pairs), strict=True))
            restored += [self._restored(*each, aligned) for each in own]
        return restored

    def _searched(self, sentences: list[Sentence]) -> list[Ranked]:
        """For each sentence, the network's outputs that have the fewest flaws."""
        prompts, wide = [sentence.prompt for sentence in sentences], max(self.beam, _SECOND_BEAM)
        found = self.search(prompts, self.beam, self.wanted)
        flawed = [i for i, s in enumerate(sentences) if not found[i] or s.flaws(found[i][0].text)]
        if flawed and self.wanted < wide:
            again = self.search([prompts[index] for index in flawed], wide, wide)
            for index, hypotheses in zip(flawed, again, strict=True):
                found[index] = hypotheses
        return [*map(_soundest, sentences, found, strict=True)]

    def _restored(
        self, sentence: Sentence, found: Ranked, aligned: dict[tuple[str, str], Alignment]
    ) -> Ranked:
        def align(source: str, output: str) -> Alignment:
            """An output that was mended, or lost a placeholder, was not foreseen."""
            return aligned.get((source, output)) or self.align([(source, output)])[0]

        found = [each for each in found if sentence.keeps_order(each.text)]
        distinct: dict[str, Hypothesis] = {}
        for each in found[: self.wanted]:
            text = sentence.restore(each.text, align)
            if text not in distinct:
                distinct[text] = whole = Hypothesis.of(text, [each])
                whole.passes = [
                    Pass(*done[:2], sentence.masked, sentence.lowered) for done in each.passes
                ]
        return [*distinct.values()] or [self._piecewise(sentence)]

    def _piecewise(self, sentence: Sentence) -> Hypothesis:
        """The last resort, since a program would crash on `%d` where it gives `%s`."""
        spaces, pieces = zip(*sentence.in_pieces(), strict=True)
        found = [each[0] for each in self._sentences([*pieces])]
        text = "".join(space + each.text for space, each in zip(spaces, found, strict=True))
        return Hypothesis.of(text, found)


def _soundest(sentence: Sentence, found: Ranked) -> Ranked:
    if len(found) < 2:
        return found or [Hypothesis(sentence.source, 0.0, 0.0)]
    flaws = [sentence.flaws(each.text) for each in found]
    return [each for each, count in zip(found, flaws, strict=True) if count == min(flaws)]


def with_memory(
    texts: Sequence[str],
    recall: Callable[[str], str | None],
    wanted: int,
    translate: Callable[[list[int]], list[Ranked]],
) -> list[Ranked]:
    """A recalled text gets that translation first. `translate` takes the others' indexes."""
    stored = [*map(recall, texts)]
    unknown = [index for index, text in enumerate(stored) if text is None or wanted > 1]
    found = dict(zip(unknown, translate(unknown), strict=True))
    for index, (text, known) in enumerate(zip(texts, stored, strict=True)):
        if known is not None:
            spaced = text[: len(text) - len(text.lstrip())] + known + text[len(text.rstrip()) :]
            spaced = Unwrapped(text).wrapped(spaced)
            others = [each for each in found.get(index, ()) if each.text != spaced]
            found[index] = [Hypothesis(spaced, 0.0, 0.0).ended_by("memory"), *others]
    return [found[index] for index in range(len(texts))]
