"""Reranks another system's n-best list, in Moses' format, with a translator."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from glotta.errors import DataError, require_between
from glotta.models.translator.model import Translator

WEIGHT = 0.5  # the even average of Sutskever et al.
_FORM = "ID ||| TEXT ||| FEATURES ||| SCORE"


class Rescored(NamedTuple):
    """`score` mixes the other system's `original_score` with the translator's `log_prob`."""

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


def rescore(
    model: Translator, sources: Sequence[str], nbest: Iterable[str], weight: float = WEIGHT
) -> Iterator[list[Rescored]]:
    """For each source, its hypotheses with the best first. IDs in `nbest` count sources from 0."""
    require_between("weight", weight, 0, 1)
    entries = (_parse(number, line) for number, line in enumerate(nbest, 1) if line.strip())
    done = 0
    for source, group in groupby(entries, lambda entry: entry.source):
        listed = list(group)
        if not done <= source < len(sources):
            raise DataError(
                f"Line {listed[0].line} of the n-best list has ID {source}. IDs must rise, from 0 "
                f"to {len(sources) - 1} for these {len(sources)} sources."
            )
        yield from ([] for _ in range(done, source))
        log_probs = model.score(sources[source], [entry.text for entry in listed])
        rescored = [
            Rescored(e.text, weight * own + (1 - weight) * e.score, own, e.score, e.features)
            for e, own in zip(listed, log_probs, strict=True)
        ]
        yield sorted(rescored, key=lambda hypothesis: -hypothesis.score)
        done = source + 1
    if not done:
        raise DataError(f"The n-best list is empty. Its lines have the form {_FORM}.")
    yield from ([] for _ in range(done, len(sources)))


def _parse(number: int, line: str) -> _Entry:
    try:
        source, text, features, score, *_ = (field.strip() for field in line.split("|||"))
        if math.isfinite(float(score)):
            return _Entry(number, int(source), text, features, float(score))
    except ValueError:
        pass
    raise DataError(f"Line {number} of the n-best list is not of the form {_FORM}.")
