"""A model that turns one sequence into another: a translation, a pronunciation, an inflection."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, cycle
from typing import Any, BinaryIO, NamedTuple, cast, overload

import numpy as np

from glotta.documents.glossary import Glossary
from glotta.documents.memory import Memory, Pairs, key_of_source
from glotta.documents.paths import translate_file
from glotta.documents.pipeline import FileReport, Progress
from glotta.documents.protect import PLACEHOLDERS, mask_pair
from glotta.documents.restore import Alignment
from glotta.documents.translation import DocumentTranslator, with_memory
from glotta.errors import DataError, ItemError, ModelError, require_between
from glotta.files import StrPath
from glotta.models.file import ModelFile
from glotta.models.runtime.shortlist import Shortlist, ShortlistDecoding, ShortlistLayer
from glotta.models.seq2seq import (
    BATCH_SIZE,
    BEAM,
    MAX_BEAM,
    MAX_TOKENS,
    Seq2Seq,
    within_limit,
)
from glotta.models.texts import normalise_all, strings
from glotta.models.translator.attention import Attention, readable
from glotta.models.translator.files import in_format, pipeline_of
from glotta.models.translator.letters import Letters
from glotta.models.translator.lines import read_lines_array
from glotta.models.translator.profile import read_profile
from glotta.search.protocol import Decoding, Floats, Hypothesis, Pass, pad
from glotta.text.marking import unmarked
from glotta.text.tokenizers import END, UNKNOWN, Tokenizer, straight_quotes, visible

_LARGE_MODEL_BEAM = 3  # a model of a large corpus gains little from a wider one


class OwnTerms(NamedTuple):
    glossary: Glossary | None
    memory: Memory | None


class Translator(Seq2Seq):
    """A string gives one answer, and a list gives a list. An empty text gives an empty answer.

    A translator of sentences, which is one with subwords on both sides, takes whole documents.
    `languages` holds the codes of its source and target languages, if they are known.
    """

    kind = "translator"

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        languages = file.settings.get("languages")
        self.languages = (str(languages[0]), str(languages[1])) if languages else None
        self._profile = read_profile(file, self.codec) if self.codec.of_sentences else None
        self._letters = Letters(self.codec) if self.codec.source.kind == "char" else None
        taught = read_lines_array(file, "lexicon")  # sources and targets by turns
        self.lexicon = dict(zip(taught[::2], taught[1::2], strict=True))
        self.replay_sources = read_lines_array(file, "replay")
        self.shortlist = Shortlist.read(file, len(self.codec.source))
        self.beam = _LARGE_MODEL_BEAM if self.shortlist else BEAM  # unless a call gives one
        self._output = (
            ShortlistLayer(self.shortlist, file, self.allowed) if self.shortlist else None
        )

    @overload
    def translate(  # type: ignore[overload-overlap]
        self,
        text: str,
        beam: int | None = ...,
        *,
        format: str = ...,
        glossary: Glossary | Pairs | None = ...,
        memory: Memory | Pairs | None = ...,
        batch_size: int = ...,
    ) -> str: ...
    @overload
    def translate(
        self,
        text: Iterable[str],
        beam: int | None = ...,
        *,
        format: str = ...,
        glossary: Glossary | Pairs | None = ...,
        memory: Memory | Pairs | None = ...,
        batch_size: int = ...,
    ) -> list[str]: ...
    def translate(
        self,
        text: str | Iterable[str],
        beam: int | None = None,
        *,
        format: str = "text",
        glossary: Glossary | Pairs | None = None,
        memory: Memory | Pairs | None = None,
        batch_size: int = BATCH_SIZE,
    ) -> str | list[str]:
        """The best translation that a beam of this width finds.

        In a `format` such as markdown or html, each text is a file's content, as `translate_file`
        reads it, and a warning tells of any segment that is left untranslated.
        """
        terms = self.terms(glossary, memory)
        if format == "text":
            found = self._best(strings(text), self._width(beam), 1, batch_size, terms)
            best = [hypotheses[0].text if hypotheses else "" for hypotheses in found]
        else:
            best = in_format(
                self, strings(text), format, beam=beam, batch_size=batch_size, **terms._asdict()
            )
        return best[0] if isinstance(text, str) else best

    def translate_file(
        self,
        source: StrPath,
        target: StrPath | BinaryIO,
        *,
        format: str | None = None,
        encoding: str = "utf-8",
        beam: int | None = None,
        glossary: Glossary | Pairs | None = None,
        memory: Memory | Pairs | None = None,
        batch_size: int = BATCH_SIZE,
        progress: Progress | None = None,
    ) -> FileReport:
        """Translate the prose of a file, whose name gives its format, and keep all the rest.

        `target` is a path, where the file appears only when whole, or a binary stream. `progress`
        is called with the count of characters that are done, and of all.
        """
        terms = self.terms(glossary, memory)._asdict()
        pipeline = pipeline_of(self, progress, beam=beam, batch_size=batch_size, **terms)
        return translate_file(pipeline, source, target, format, encoding)

    @overload
    def alternatives(  # type: ignore[overload-overlap]
        self,
        text: str,
        count: int = ...,
        *,
        beam: int | None = ...,
        glossary: Glossary | Pairs | None = ...,
        memory: Memory | Pairs | None = ...,
        batch_size: int = ...,
    ) -> list[Hypothesis]: ...
    @overload
    def alternatives(
        self,
        text: Iterable[str],
        count: int = ...,
        *,
        beam: int | None = ...,
        glossary: Glossary | Pairs | None = ...,
        memory: Memory | Pairs | None = ...,
        batch_size: int = ...,
    ) -> list[list[Hypothesis]]: ...
    def alternatives(
        self,
        text: str | Iterable[str],
        count: int = 3,
        *,
        beam: int | None = None,
        glossary: Glossary | Pairs | None = None,
        memory: Memory | Pairs | None = None,
        batch_size: int = BATCH_SIZE,
    ) -> list[Hypothesis] | list[list[Hypothesis]]:
        """Up to `count` different translations, the best first. The beam is at least that wide."""
        require_between("alternatives", count, 1, MAX_BEAM)
        beam = max(self._width(beam), count)
        found = self._best(
            strings(text), beam, beam if count > 1 else 1, batch_size, self.terms(glossary, memory)
        )
        found = [hypotheses[:count] for hypotheses in found]
        return found[0] if isinstance(text, str) else found

    @overload
    def score(self, sources: str, targets: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, sources: str | Iterable[str], targets: Iterable[str]) -> list[float]: ...
    def score(
        self, sources: str | Iterable[str], targets: str | Iterable[str]
    ) -> float | list[float]:
        """The natural-log probability of each target given its source. One source may have many."""
        all_sources = _visible_all(sources)
        all_targets = [text.translate(self._unwritten_quotes) for text in normalise_all(targets)]
        if isinstance(sources, str):
            all_sources *= len(all_targets)
        if len(all_sources) != len(all_targets):
            raise DataError(f"There are {len(all_sources)} sources but {len(all_targets)} targets.")
        pairs = zip(all_sources, all_targets, strict=True)
        masked = [mask_pair(*pair, self.codec.verbatim) for pair in pairs]
        encoded = within_limit(self.codec.encode_sources, [each[0] for each in masked])
        log_probs = self._log_probs(encoded, [each[1] for each in masked])
        return log_probs[0] if isinstance(targets, str) else log_probs

    @cached_property
    def _unwritten_quotes(self) -> dict[int, str]:
        """From curly quotes that it never puts out to the straight ones that it does."""
        output = b"\n".join(compress(self.codec.target.pieces, self.allowed))
        return {ord(c): straight_quotes(c) for c in "’‘“”" if c.encode() not in output}

    def attention(self, source: str, target: str) -> Attention:
        """Where in the source the last layer looks, when it is made to write this target."""
        pair = *_visible_all(source), *normalise_all(target)
        source, target, texts = mask_pair(pair[0], pair[1], self.codec.verbatim)
        (forced,) = self._forced([(source, target)])
        return self._maps([forced._replace(masked=[*zip(cycle(PLACEHOLDERS), texts, texts)])])[0]

    def attention_maps(self, hypothesis: Hypothesis, most: int | None = None) -> list[Attention]:
        """Where it looked as it wrote each sentence of one of `alternatives`, or the `most` first.

        A sentence that came from a memory or the lexicon has no map.
        """
        return self._maps(hypothesis.passes[:most])

    def _maps(self, passes: Sequence[Pass]) -> list[Attention]:
        if not self.architecture.attention:
            raise ModelError("This translator has one fixed vector, and no attention.")
        found = zip(passes, self._weights(passes), strict=True)
        return [readable(self.codec, *each) for each in found]

    def _forced(self, pairs: Sequence[tuple[str, str]]) -> list[Pass]:
        sources = within_limit(self.codec.encode_sources, [pair[0] for pair in pairs])
        targets = within_limit(self.codec.target.encode, [pair[1] for pair in pairs])
        return [*map(Pass, sources, targets, strict=True)]

    def _weights(self, passes: Sequence[Pass]) -> list[Floats]:
        """A row for each target token and the end mark. The columns are in reading order."""

        def attend(batch: list[int]) -> Iterator[Floats]:
            chosen = [passes[index] for index in batch]
            decoding, steps = self.network.start([each.source for each in chosen]), []
            for tokens in pad([[END, *each.target] for each in chosen])[0].T:
                decoding.step(np.ascontiguousarray(tokens[:, None]))
                steps.append(cast(Floats, decoding.attention)[:, :, 0].mean(axis=1))
            for (source, target, *_), weights in zip(chosen, np.stack(steps, 1), strict=True):
                order = self.codec.finish(list(range(1, len(source))))  # from one; END is zero
                yield weights[: len(target) + 1, [(place - 1) % len(order) for place in order]]

        lengths = [len(each.target) + 1 for each in passes]
        return self._in_batches(lengths, BATCH_SIZE, lambda batch: [*attend(batch)])

    def vectors(self, texts: Iterable[str]) -> Floats:
        """The state that the encoder hands to the decoder: a row for each text."""
        sources = within_limit(self.codec.encode_sources, _visible_all(texts))

        def encode(batch: list[int]) -> Floats:
            return np.concatenate(self.network.start([sources[i] for i in batch]).state, 2)[:, 0]

        return np.array(self._in_batches([*map(len, sources)], BATCH_SIZE, encode), np.float32)

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | {"lexicon_entries": len(self.lexicon)}

    def terms(self, glossary: Glossary | Pairs | None, memory: Memory | Pairs | None) -> OwnTerms:
        """A glossary and a memory, read once for this translator's languages."""
        if glossary is not None and not isinstance(glossary, Glossary):
            glossary = Glossary(glossary, languages=self.languages)
        if memory is not None and not isinstance(memory, Memory):
            memory = Memory(memory, languages=self.languages)
        return OwnTerms(glossary, memory)

    def can_read(self, text: str) -> bool:
        """False for a word in a script that a model of words never saw, which it refuses."""
        return self._letters is None or self._letters.can_read(text)

    def _width(self, beam: int | None) -> int:
        beam = self.beam if beam is None else beam
        require_between("beam", beam, 1, MAX_BEAM)
        return beam

    def _best(
        self, texts: list[str], beam: int, wanted: int, batch_size: int, terms: OwnTerms
    ) -> list[list[Hypothesis]]:
        glossary, memory = terms

        def recall(text: str) -> str | None:
            """The user's memory comes first, then the glossary, then what the model was taught."""
            if not (memory or self.lexicon or (glossary and self._profile is None)):
                return None
            key = key_of_source(text)
            if memory and key in memory.entries:
                return memory.entries[key]
            if glossary and (found := glossary.find(key)):
                return (
                    found[0].target if found[0][:2] == (0, len(key)) and not self._profile else None
                )
            return self.lexicon.get(self.codec.fold(key))

        def translate(indexes: list[int]) -> list[list[Hypothesis]]:
            if self._profile is None:
                chosen = set(indexes)  # the others stay in place, so that an error names its text
                words = [text if index in chosen else "" for index, text in enumerate(texts)]
                found = self._words(_visible_all(words), beam, wanted, batch_size)
                return [found[index] for index in indexes]
            documents = DocumentTranslator(
                self._profile, search, self._alignments, recall, glossary, beam, wanted
            )
            return documents.translate([texts[index] for index in indexes])

        def search(sources: list[str], beam: int, wanted: int) -> list[list[Hypothesis]]:
            return self._candidates(self.codec.encode_sources(sources), beam, wanted, batch_size)

        return with_memory(texts, recall, wanted, translate)

    def _words(
        self, words: list[str], beam: int, wanted: int, batch_size: int
    ) -> list[list[Hypothesis]]:
        """Each text as one unit."""
        sources = within_limit(self.codec.encode_sources, words)
        if not (letters := self._letters):
            return self._candidates(sources, beam, wanted, batch_size)
        odd = [index for index, tokens in enumerate(sources) if UNKNOWN in tokens]
        for index in odd:
            if not letters.can_read(words[index]):
                raise ItemError(index, "is in letters that this model never saw. Train it on them.")
            (sources[index],) = self.codec.encode_sources([letters.known(words[index])])
        found = self._candidates(sources, beam, wanted, batch_size)
        for i in odd:
            found[i] = [Hypothesis.of(letters.restored(words[i], h.text), [h]) for h in found[i]]
        return found

    def _start_search(self, sources: Sequence[Sequence[int]]) -> Decoding:
        if self._output is None:
            return self._start(sources)
        return ShortlistDecoding(self.network.start(sources), self._output, sources)

    def _candidates(
        self, sources: list[list[int]], beam: int, wanted: int, batch_size: int
    ) -> list[list[Hypothesis]]:
        """What the search finds for each source. Equal sources are searched once."""
        distinct = {tuple(tokens): tokens for tokens in sources if tokens != [END]}
        found = self._search(self._start_search, list(distinct.values()), beam, wanted, batch_size)
        by_source = dict(zip(distinct, found, strict=True))
        return [list(by_source.get(tuple(tokens), ())) for tokens in sources]

    def _alignments(self, pairs: list[tuple[str, str]]) -> list[Alignment]:
        fitting = [pair for pair in pairs if max(len(s.encode()) for s in pair) < MAX_TOKENS]
        passes, found = self._forced(fitting) if self.architecture.attention else [], {}
        for pair, done, weights in zip(fitting, passes, self._weights(passes), strict=False):
            source = _spelt(self.codec.source, self.codec.finish(done.source[:-1]))
            target = _spelt(self.codec.target, [*done.target, END])
            found[pair] = Alignment.of_tokens(source, target, weights)
        return [found.get(pair) or Alignment.in_order(*pair) for pair in pairs]


def _spelt(tokenizer: Tokenizer, tokens: list[int]) -> list[str]:
    """Each token's share of the text. Marks of case and spacing take no room there."""
    return [unmarked(tokenizer.pieces[token].decode(errors="replace")) for token in tokens]


def _visible_all(texts: str | Iterable[str]) -> list[str]:
    return [visible(text) for text in normalise_all(texts)]
