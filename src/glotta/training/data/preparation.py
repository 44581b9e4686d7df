"""The second pass over the data: from records to a training and a validation corpus."""

from collections.abc import Iterable
from dataclasses import dataclass

from glotta.data.records import batched
from glotta.errors import DataError
from glotta.models.codec import Codec
from glotta.training.data.corpus import Corpus, SequenceWriter
from glotta.training.data.statistics import Record, key_of
from glotta.training.tasks import Task, Tokens

_CHUNK = 2000


class _CorpusWriter:
    def __init__(self, task: Task, codec: Codec) -> None:
        self._task, self._codec = task, codec
        self._sources = SequenceWriter(len(codec.source))
        self._targets = SequenceWriter(len(codec.target))
        self.kept = self.too_long = 0

    def add(self, records: list[Record]) -> None:
        sources, targets = self._task.examples(self._codec, records)
        kept = self._write(sources, targets)
        self.kept, self.too_long = self.kept + kept, self.too_long + len(targets) - kept

    def add_extra(self, records: list[Record]) -> None:
        self._write(*self._task.extra_examples(self._codec, records))

    def _write(self, sources: Tokens, targets: Tokens) -> int:
        """Write the examples that are not too long, and return their count."""
        longest = self._task.longest
        if longest and max(map(len, sources + targets), default=0) > longest:
            pairs = [p for p in zip(sources, targets, strict=True) if max(map(len, p)) <= longest]
            sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        self._sources.add(sources)
        self._targets.add(targets)
        return len(targets)

    def finish(self) -> Corpus:
        return Corpus(self._sources.finish(), self._targets.finish(), self._targets.counts)


@dataclass(frozen=True)
class Prepared:
    train: Corpus
    valid: Corpus  # the training corpus itself where there is too little to hold any out
    examples: int  # in the training corpus, not counting those that were made up
    notes: list[str]

    @property
    def validated(self) -> bool:
        return self.valid is not self.train


def prepare(
    task: Task,
    codec: Codec,
    records: Iterable[Record],
    valid_records: Iterable[Record] | None,
    held_out: frozenset[int],
) -> Prepared:
    """Tokenise the data. Validation takes `valid_records`, or else the `held_out` keys."""
    writers = train_writer, valid_writer = _CorpusWriter(task, codec), _CorpusWriter(task, codec)
    for chunk in batched(records, _CHUNK):
        parts: tuple[list[Record], list[Record]] = [], []
        for record in chunk:
            parts[valid_records is None and key_of(record) in held_out].append(record)
        for writer, part in zip(writers, parts, strict=True):
            writer.add(part)
        if held_out:  # very little data is learnt by heart, which more examples would only slow
            train_writer.add_extra(parts[0])
    for chunk in batched(valid_records or (), _CHUNK):
        valid_writer.add(chunk)
    train, valid = train_writer.finish(), valid_writer.finish()

    notes = []
    if too_long := train_writer.too_long + valid_writer.too_long:
        notes.append(f"Skipped {too_long:,} with more than {task.longest} tokens on a side.")
    if not len(train.targets):
        raise DataError(" ".join([*notes, "Nothing is left to train on. Give shorter texts."]))
    if not len(valid.targets):
        notes.append("Too little data to hold any out: training goes on until it is learnt.")
        return Prepared(train, train, train_writer.kept, notes)
    how = "held out" if valid_records is None else "given"
    notes.append(f"Training on {train_writer.kept:,}; validating on {len(valid.targets):,} {how}.")
    return Prepared(train, valid, train_writer.kept, notes)
