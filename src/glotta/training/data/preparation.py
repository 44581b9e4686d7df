"""The second pass over the data: from records to a training and a validation corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from glotta.data.memories import declared_languages
from glotta.data.records import Records, batched
from glotta.errors import DataError
from glotta.models.codec import Codec
from glotta.processes import forked_map
from glotta.threads import thread_count
from glotta.training.data.corpus import Corpus
from glotta.training.data.sequences import SequenceWriter
from glotta.training.data.statistics import Record, key_of
from glotta.training.tasks.base import Examples, Task

_CHUNK = 2000
_REPLAY_SHARE = 0.7  # of the new data's tokens in an epoch
_LEAST_REPLAY_TOKENS, _MOST_REPLAYS = 400, 2  # in an epoch
_LEAST_FOR_PROCESSES = 20_000  # records


@dataclass(frozen=True)
class Dataset:
    """Records, and how often an epoch reads each."""

    records: Records[Any]
    weight: float = 1.0

    @property
    def languages(self) -> tuple[str, ...]:
        """The tags that a translation memory gives its two sides, once it has been read."""
        layouts = self.records.report.files.values()
        return next(filter(None, map(declared_languages, layouts)), ())

    def __iter__(self) -> Iterator[Record]:
        return ((item,) if isinstance(item, str) else item for item in self.records)


class _CorpusWriter:
    def __init__(self, codec: Codec, longest: int | None) -> None:
        self._longest = longest
        self._sources = SequenceWriter(len(codec.source))
        self._targets = SequenceWriter(len(codec.target))
        self._parts: list[tuple[int, float]] = []
        self._count = self.kept = self.too_long = 0

    def add(self, examples: Examples, made_up: bool = False) -> None:
        """Write the examples that are not too long. Those of the user's data are counted."""
        (sources, targets), longest = examples, self._longest
        if longest and max(map(len, sources + targets), default=0) > longest:
            pairs = [p for p in zip(sources, targets, strict=True) if max(map(len, p)) <= longest]
            sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        self._sources.add(sources)
        self._targets.add(targets)
        self._count += len(targets)
        if not made_up:
            self.kept += len(targets)
            self.too_long += len(examples[1]) - len(targets)

    @property
    def tokens(self) -> int:
        return int(self._targets.counts.sum())

    def end_part(self, weight: float) -> None:
        if self._count:
            self._parts.append((self._count, weight))
        self._count = 0

    def finish(self) -> Corpus:
        self.end_part(1.0)
        sides = self._sources.finish(), self._targets.finish()
        return Corpus(*sides, self._targets.counts, self._parts)


@dataclass(frozen=True)
class PreparedData:
    train: Corpus
    valid: Corpus
    validated: bool  # False: there is too little to hold any out, and `valid` is training data
    examples: int  # in the training corpus, not counting those that were made up
    notes: list[str]


def prepare(
    task: Task[Any, Any], codec: Codec, parts: list[Dataset], given: Dataset | None
) -> PreparedData:
    """Tokenise the data. Validation takes what is `given` for it, or else a held-out part."""
    training, validation = _CorpusWriter(codec, task.longest), _CorpusWriter(codec, task.longest)
    plenty = task.held_out()
    held_out = plenty if given is None else frozenset()

    def split(records: list[Record]) -> tuple[list[Record], list[Record]]:
        sides: tuple[list[Record], list[Record]] = [], []
        for record in records:
            sides[bool(held_out) and key_of(record) in held_out].append(record)
        return sides

    def tokenise(records: list[Record]) -> tuple[Examples, Examples, Examples]:
        kept, held = split(records)
        # Very little data is learnt by heart, which more examples would only slow.
        augmented = task.augmented(codec, kept if plenty else [])
        return task.examples(codec, kept), augmented, task.examples(codec, held)

    for part in parts:
        large = part.records.report.count > _LEAST_FOR_PROCESSES
        processes = thread_count(task.options.threads) if large else 1
        for kept, augmented, held in forked_map(tokenise, batched(part, _CHUNK), processes):
            training.add(kept)
            training.add(augmented, made_up=True)
            validation.add(held)
        training.end_part(part.weight)
    for examples in task.synthetic(codec, split(task.statistics.sample)[0]):
        training.add(examples, made_up=True)
    training.end_part(sum(p.weight * p.records.report.count for p in parts) / task.statistics.count)
    for chunk in batched(given or (), _CHUNK):
        validation.add(task.examples(codec, chunk))
    notes = []
    if too_long := training.too_long + validation.too_long:
        notes.append(f"Skipped {too_long:,} with more than {task.longest} tokens on a side.")
    if not training.kept:
        raise DataError(" ".join([*notes, "Nothing is left to train on. Give shorter texts."]))
    if validated := validation.kept > 0:
        how = "held out" if given is None else "given"
        notes.append(f"Training on {training.kept:,}; validating on {validation.kept:,} {how}.")
    else:
        notes.append("Too little data to hold any out: training goes on until it is learnt.")
        for chunk in batched(chain(*parts), _CHUNK):
            validation.add(task.examples(codec, chunk))

    if replayed := task.replayed():
        notes.append(f"Rehearsing {len(replayed):,} of the base model's own answers.")
        own_tokens = training.tokens
        training.add(task.examples(codec, replayed), made_up=True)
        wanted = max(_REPLAY_SHARE * own_tokens, _LEAST_REPLAY_TOKENS)
        training.end_part(min(wanted / (training.tokens - own_tokens + 1), _MOST_REPLAYS))
    train = training.finish()
    train = replace(train, replayed=train.parts[-1][0] if replayed else 0)
    return PreparedData(train, validation.finish(), validated, training.kept, notes)
