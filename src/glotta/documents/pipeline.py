"""A file through a translator: its format yields segments, and puts back those that pass."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from glotta.data.declared import decode_declared
from glotta.data.report import counted, place, quoted
from glotta.documents.formats import FORMATS
from glotta.documents.formats.pieces import Original, Segment, as_it_was, segments, written
from glotta.errors import DataError, ItemError

Translate = Callable[[list[str], int], Sequence[Sequence[str]]]
"""From texts to as many translations of each as are asked for, at most, the best first."""
Progress = Callable[[int, int], object]  # is told how many characters are done, and of how many

_BATCH_CHARACTERS = 60_000
_SECOND_TRY = 6  # hypotheses for a segment whose best one fails
_MOST_LISTED = 20


class Untranslated(NamedTuple):
    """A segment of which no translation passed the checks, and what was wrong with the best."""

    line: int
    text: str
    reason: str


@dataclass(frozen=True)
class FileReport:
    """The account of a file's segments. A catalogue's own translations are `kept`, and `reused`."""

    name: str
    format: str
    translated: int
    reused: int
    kept: int
    untranslated: tuple[Untranslated, ...]
    notes: tuple[str, ...]

    def lines(self) -> list[str]:
        """The account in words, safe to print on a terminal."""
        counts = [f"translated {counted(self.translated, 'segment')}"]
        counts += [f"reused {self.reused:,}"] * bool(self.reused)
        counts += [f"kept {self.kept:,} that it had"] * bool(self.kept)
        counts += [f"left {len(self.untranslated):,} untranslated"] * bool(self.untranslated)
        return [f"{self.name}: {', '.join(counts)}.", *self.notes, *self.failures()]

    def failures(self) -> list[str]:
        lines = [
            f"{place(self.name, line)}: {quoted(text)} is left untranslated, as {reason}."
            for line, text, reason in self.untranslated[:_MOST_LISTED]
        ]
        more = len(self.untranslated) - len(lines)
        return lines + [f"And {more:,} more."] * bool(more)


@dataclass(frozen=True)
class Pipeline:
    """`languages` are the translator's, if known. A text may hold `most` characters of prose.

    `memory` is the user's, by `key_of_source`. `remembering` gives a `translate` that also knows a
    catalogue's own translations, for where they are sentences of a longer message.
    """

    translate: Translate
    languages: tuple[str, str] | None = None
    progress: Progress | None = None
    memory: Mapping[str, str] = field(default_factory=dict)
    remembering: Callable[[Mapping[str, str]], Translate] | None = None
    of_sentences: bool = True
    most: float = math.inf

    def file(
        self, blocks: Iterable[bytes], name: str, format: str, encoding: str = "utf-8"
    ) -> tuple[bytes, FileReport]:
        """A file's translation: in UTF-8, unless it is XML or HTML and declares otherwise."""
        texts, declared = decode_declared(blocks, name, FORMATS[format].declaration, encoding)
        ((text, report),) = self.texts(["".join(texts)], name, format)
        encoding = declared if FORMATS[format].keeps_encoding else "utf-8"
        return text.encode(encoding, "xmlcharrefreplace"), report

    def texts(self, texts: list[str], name: str, format: str) -> list[tuple[str, FileReport]]:
        """Each text's translation. Their segments share batches."""
        parse = FORMATS[format].parse
        bare = [text.removeprefix("\ufeff") for text in texts]
        about = name, format, self.languages, self.of_sentences
        files = [parse(Original(text, *about)) for text in bare]
        every = [list(segments(file.pieces)) for file in files]
        waiting = [
            [each for each in own if not each.recall(file.memory, self.memory)]
            for file, own in zip(files, every, strict=True)
        ]
        reasons, shared = dict[Segment, str](), list[Segment]()
        for file, own in zip(files, waiting, strict=True):
            if file.memory and own and self.remembering:
                reasons |= self._translate(own, name, self.remembering(file.memory))
            else:
                shared += own
        reasons |= self._translate(shared, name, self.translate)
        results = []
        for text, file, own, new in zip(texts, files, every, waiting, strict=True):
            failed = tuple(
                Untranslated(each.line, as_it_was(each.original), reasons[each])
                for each in new
                if each.translation is None
            )
            counts = len(new) - len(failed), len(own) - len(new), file.kept
            report = FileReport(name, format, *counts, failed, tuple(file.notes))
            results.append(("\ufeff" * text.startswith("\ufeff") + written(file.pieces), report))
        return results

    def _translate(
        self, waiting: list[Segment], name: str, translate: Translate
    ) -> dict[Segment, str]:
        """Give each segment the best translation that it takes. Return why any best one failed."""
        alike: dict[str, list[Segment]] = {}
        for segment in waiting:
            alike.setdefault(segment.source, []).append(segment)
        reasons: dict[Segment, str] = {}
        done, total = 0, sum(map(len, alike))
        if total > self.most:
            raise DataError(
                f"{name} has {total:,} characters to translate, over the limit of {self.most:,}."
            )
        for batch in _batches(sorted(alike, key=len)):
            sources = batch
            for count in (1, _SECOND_TRY):
                try:
                    found = translate(sources, count) if sources else []
                except ItemError as error:
                    line = alike[sources[error.index]][0].line
                    raise DataError(f"{place(name, line)} {error.problem}") from error
                for source, translations in zip(sources, found, strict=True):
                    for segment in alike[source]:
                        for translation in translations or [""]:
                            if segment.translation is None and (why := segment.offer(translation)):
                                reasons.setdefault(segment, why)
                sources = [s for s in sources if any(e.translation is None for e in alike[s])]
            done += sum(map(len, batch))
            if self.progress:
                self.progress(done, total)
        return reasons


def _batches(sources: list[str]) -> Iterator[list[str]]:
    batch, size = list[str](), 0
    for source in sources:
        batch.append(source)
        if (size := size + len(source)) >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
