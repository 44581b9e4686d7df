"""A classifier of languages, which also knows scripts, language tags and mixed text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain, pairwise, repeat
from typing import Any, NamedTuple, overload

import numpy as np

from glotta.data.frames import as_texts
from glotta.errors import ModelError, OptionError
from glotta.kernels import Array
from glotta.models.classifier.model import Classifier, Labels
from glotta.models.classifier.results import Prediction, Predictions
from glotta.models.classifier.spelling import SpellingScorer
from glotta.models.file import ModelFile
from glotta.text.features import chunks, encode_all, measure
from glotta.text.language_tags import base_language

_CHUNK_CHARACTERS = 1 << 17
_new: Any = tuple.__new__


class Identification(Prediction):
    """A language and its probability. `script` is an ISO 15924 code, or empty for "und"."""

    __slots__ = ()
    script = ""


class _SpanFields(NamedTuple):
    start: int
    end: int
    label: str
    probability: float


class Span(_SpanFields):
    """The stretch `text[start:end]`, its language and probability; and also its `script`."""

    __slots__ = ()
    script = ""


@cache
def _in_script(kind: type, script: str) -> type[Any]:
    """A kind of result whose `script` is this one. An attribute of each would triple its cost."""

    def reduce(result: tuple[Any, ...]) -> tuple[Any, ...]:
        return _result, (kind, script, tuple(result))

    return type(kind.__name__, (kind,), {"__slots__": (), "script": script, "__reduce__": reduce})


def _result(kind: type, script: str, fields: tuple[Any, ...]) -> Any:
    return _new(_in_script(kind, script), fields)


class Identifications(Predictions):
    """One Identification for each text, held as `labels`, `probabilities` and `scripts`."""

    def __init__(
        self, labels: list[str], probabilities: Array, columns: Array, scripts: Array
    ) -> None:
        super().__init__(labels, probabilities)
        self._columns, self._scripts = columns, scripts

    @property
    def scripts(self) -> list[str]:
        return list(self._scripts[self._columns])

    @overload
    def __getitem__(self, index: int) -> Identification: ...
    @overload
    def __getitem__(self, index: slice) -> Identifications: ...
    def __getitem__(self, index: int | slice) -> Any:
        chances, columns = self.probabilities[index], self._columns[index]
        if isinstance(index, slice):
            return Identifications(self.labels[index], chances, columns, self._scripts)
        return _result(
            Identification, str(self._scripts[columns]), (self.labels[index], float(chances))
        )

    def __iter__(self) -> Iterator[Identification]:
        kinds = map(_in_script, repeat(Identification), self.scripts)
        return map(
            _new, kinds, zip(self.labels, self.probabilities.tolist(), strict=True), strict=True
        )


class Identifier(Classifier):
    """The Classifier that any model with `spelling` features loads as."""

    _scorer: SpellingScorer

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        owners = self._scorer.owners
        scripts = file.settings.get("scripts", [""] * len(owners))
        if len(scripts) != len(owners):
            raise ModelError("its scripts do not match its columns")
        # By column, with "und" last.
        self._scripts = np.array([*map(str, scripts), ""], object)
        kinds = [_in_script(Identification, script) for script in self._scripts]
        self._name_answers(self._answers[[*owners, -1]].tolist(), kinds)
        self._span_kinds = np.array([_in_script(Span, script) for script in self._scripts], object)

    def label_for(self, language: str) -> str:
        """The label for a code, a tag such as `pt-BR` or `eng_Latn`, or an English name."""
        try:
            bias = super()._narrow(language)
        except OptionError:
            if (code := base_language(language)) in self.labels:
                return code
            raise
        return self.labels[int(bias.argmax())]

    @overload
    def spans(  # type: ignore[overload-overlap]
        self, text: str, *, labels: Labels = None
    ) -> list[Span]: ...
    @overload
    def spans(self, text: Iterable[str], *, labels: Labels = None) -> list[list[Span]]: ...
    def spans(self, text: str | Iterable[str], *, labels: Labels = None) -> Any:
        """The stretches of one language each, in order and covering the text; or those of many."""
        bias = self._bias_for(labels)
        texts = as_texts(text)
        lengths = measure(texts)
        runs = [(texts[run], lengths[run], bias) for run in chunks(lengths, _CHUNK_CHARACTERS)]
        if min(self.threads, len(runs)) > 1:
            with ThreadPoolExecutor(min(self.threads, len(runs))) as pool:
                parts = list(pool.map(self._spans, *zip(*runs, strict=True)))
        else:
            parts = [self._spans(*run) for run in runs]
        return parts[0][0] if isinstance(text, str) else list(chain.from_iterable(parts))

    def _spans(self, texts: list[str], lengths: Array, bias: Array) -> list[list[Span]]:
        rows, probabilities, bounds = self._scorer.spans(encode_all(texts), lengths, bias)
        starts, ends, columns = rows.T
        labels, kinds = self._answers[columns].tolist(), self._span_kinds[columns].tolist()
        fields = zip(starts.tolist(), ends.tolist(), labels, probabilities.tolist(), strict=True)
        spans = list(map(_new, kinds, fields, strict=True))
        return [spans[first:end] for first, end in pairwise(bounds.tolist())]

    def _predictions(self, found: Array, probabilities: Array) -> Identifications:
        return Identifications(self._answers[found].tolist(), probabilities, found, self._scripts)

    def _narrow(self, *wanted: str) -> Array:
        return super()._narrow(*(self.label_for(str(language)) for language in wanted))


def language_shares(spans: Sequence[Span]) -> dict[str, float]:
    """Each language's share of the characters of a text's spans, largest first."""
    if len(spans) == 1:
        return {spans[0].label: 1.0}
    lengths = Counter[str]()
    for span in spans:
        lengths[span.label] += span.end - span.start
    return {label: length / spans[-1].end for label, length in lengths.most_common()}
