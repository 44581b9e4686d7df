"""Reranks another system's n-best list, in Moses' format, with a translator or a language model."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from glotta.data.records import batched
from glotta.errors import DataError, ModelError, OptionError, require_between

if TYPE_CHECKING:
    from glotta.models.language_model.model import LanguageModel
    from glotta.models.translator.model import Translator

WEIGHT = 0.5  # the even average of Sutskever et al.
_LISTS = 100  # that are scored together
_MOST_SKIPPED = 100_000  # IDs in a row
_FORM = "ID ||| TEXT ||| FEATURES ||| SCORE"


class Rescored(NamedTuple):
    """`score` mixes the other system's `original_score` with the model's `log_prob`."""

    text: str
    score: float
    log_prob: float
    original_score: float
    features: str


class _Entry(NamedTuple):
    line: int
    source: int
    text: str
    features: str
    score: float


@overload
def rescore(
    model: LanguageModel, sources: Iterable[str], *, weight: float = ...
) -> Iterator[list[Rescored]]: ...
@overload
def rescore(
    model: Translator | LanguageModel,
    sources: Sequence[str] | None,
    nbest: Iterable[str],
    weight: float = ...,
) -> Iterator[list[Rescored]]: ...
def rescore(
    model: Any,
    sources: Any = None,
    nbest: Iterable[str] | None = None,
    weight: float = WEIGHT,
) -> Iterator[list[Rescored]]:
    """For each ID, its hypotheses with the best first. IDs in `nbest` count sources from 0.

    A language model takes no sources: `rescore(lm, nbest)`.
    """
    require_between("weight", weight, 0, 1)
    if nbest is None:
        sources, nbest = None, sources or ()
    if model.kind not in ("translator", "language model"):
        raise ModelError(f"A {model.kind} cannot rescore. Give a translator or a language model.")
    if model.kind == "translator" and sources is None:
        raise OptionError("A translator needs the source texts: give --source.")
    if model.kind != "translator" and sources is not None:
        raise OptionError("A language model reads no source texts: leave out --source.")
    for lists in batched(_lists(nbest, None if sources is None else len(sources)), _LISTS):
        entries = list(chain(*lists))
        texts = [entry.text for entry in entries]
        if sources is None:
            log_probs = iter(model.score_transcripts(texts))
        else:
            log_probs = iter(model.score([sources[entry.source] for entry in entries], texts))
        for listed in lists:
            rescored = [
                Rescored(e.text, weight * own + (1 - weight) * e.score, own, e.score, e.features)
                for e, own in zip(listed, log_probs, strict=False)
            ]
            yield sorted(rescored, key=lambda hypothesis: -hypothesis.score)


def _lists(nbest: Iterable[str], count: int | None) -> Iterator[list[_Entry]]:
    """The entries of each ID in turn. `count` is that of the sources, if there are any."""
    entries = (_parse(number, line) for number, line in enumerate(nbest, 1) if line.strip())
    done = 0
    for source, group in groupby(entries, lambda entry: entry.source):
        listed = list(group)
        if not done <= source < (done + _MOST_SKIPPED if count is None else count):
            end = (
                "without long gaps"
                if count is None
                else f"to {count - 1} for these {count} sources"
            )
            raise DataError(
                f"Line {listed[0].line} of the n-best list has ID {source}. "
                f"IDs must rise, from 0 {end}."
            )
        yield from ([] for _ in range(done, source))
        yield listed
        done = source + 1
    if not done:
        raise DataError(f"The n-best list is empty. Its lines have the form {_FORM}.")
    yield from ([] for _ in range(done, count or 0))


def _parse(number: int, line: str) -> _Entry:
    try:
        source, text, features, score, *_ = (field.strip() for field in line.split("|||"))
        if math.isfinite(float(score)):
            return _Entry(number, int(source), text, features, float(score))
    except ValueError:
        pass
    raise DataError(f"Line {number} of the n-best list is not of the form {_FORM}.")
