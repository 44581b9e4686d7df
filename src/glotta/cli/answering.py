"""A model's answer to each text or record: as lines, or in new columns of a table."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from glotta.cli.streams import print_notes
from glotta.data.formats import open_table
from glotta.data.lines import file_name, is_pipe
from glotta.data.objects import ObjectBatch
from glotta.data.plain import PLAIN, plain_table, whole_paragraphs
from glotta.data.report import Log, Report, counted, quoted
from glotta.data.schema import TEXT, Schema
from glotta.data.tables import NOT_RECORDS, Piece, RowBatch, Table, Values
from glotta.data.writers.api import check_outputs, names_a_table, sink, writing
from glotta.data.writers.base import Writer
from glotta.errors import DataError, ItemError, OptionError

if TYPE_CHECKING:
    from glotta.models.base import Model

_BATCHES_ALONE = 3  # the first loads the kernels, and a small file is not worth a fork
_FAULTS_SHOWN = 20
_PREFIX = "glotta_"


@dataclass(frozen=True)
class Input:
    """The options that say where texts come from and where answers go."""

    texts: list[str] | None
    path: Path | None
    output: Path | None
    field: str | None
    format: str | None
    prefix: str
    encoding: str


class _Answered(NamedTuple):
    encoded: Any
    records: int
    empty: int
    faults: list[tuple[int, str]]  # by line
    refusal: str = ""  # of a plain line, which ends the input


def answer_input(
    given: Input,
    lines: Callable[..., Iterable[str]],
    columns: Callable[..., Values],
    *,
    fields: tuple[str, ...] = TEXT,
    size: int = 2000,
    forked: Model | None = None,
    running_text: Callable[[list[str]], Iterable[str]] | None = None,
) -> None:
    """Answer every text, in batches of `size`.

    Given a list of texts for each of `fields`, or one list of plain lines, `lines` makes a line for
    each and `columns` makes a table's new columns. A `forked` model's threads become processes.
    `running_text` takes the place of `lines` for the plain lines of a file or a pipe.
    """
    if given.texts and (given.path or given.field):
        raise OptionError("Give the text as arguments or with -i, not both.")
    output = given.output or Path("-")
    check_outputs([output], [] if given.texts else [given.path or "-"])
    log = Log(Report(), file_name(given.path))
    if given.texts:
        table = plain_table(iter([given.texts]))
    else:
        schema = Schema(fields, answering=True).naming(given.field)
        table = open_table(given.path, schema, given.encoding, log, given.format, size)
        if running_text and table.layout == PLAIN:
            lines = running_text
            if not is_pipe(given.path):  # a program may be waiting for each line's answer
                table = plain_table(whole_paragraphs(piece().records for piece in table.pieces))
    with ExitStack() as stack:
        job = _Answerer(table, lines, columns, "Argument" if given.texts else None, log)
        write: Callable[[Any], object] = stack.enter_context(sink(output))
        if given.output and (table.suffix != ".txt" or names_a_table(output)):
            job.name_columns(given.prefix)
            job.writer = stack.enter_context(writing(write, output, table, job.added))
            write = job.writer.write
        if forked and not is_pipe(given.path):
            from glotta.processes import forked_map

            one_thread = partial(setattr, forked, "threads", 1)
            batches = forked_map(job, table.pieces, forked.threads, _BATCHES_ALONE, one_thread)
            answers = stack.enter_context(closing(batches))
        else:
            answers = (job(piece) for piece in table.pieces)
        _write_all(answers, write, table, log)


def _write_all(
    answers: Iterator[_Answered], write: Callable[[Any], object], table: Table, log: Log
) -> None:
    records = empty = 0
    for answered in answers:
        write(answered.encoded)
        if answered.refusal:
            raise DataError(answered.refusal)
        records, empty = records + answered.records, empty + answered.empty
        for line, reason in answered.faults:
            log.reject(line, reason)
            if log.malformed <= _FAULTS_SHOWN:
                print_notes([f"{log.at(line)}: {reason}. Its answer is empty."])
    if records > _FAULTS_SHOWN:
        log.require_mostly_sound(records)
    notes = [f"Warning: {warning}" for warning in log.report.warnings]
    if table.layout != PLAIN:
        layout = replace(table.layout, unused=())
        read = f"Read {counted(records, 'record')} from {log.name} ({layout})."
        left = f" Without an answer: {empty - log.malformed:,} empty, {log.malformed:,} malformed."
        notes += [read + left * (empty > 0)]
    print_notes(notes)


@dataclass
class _Answerer:
    """Turns a piece of the input into what is written for it."""

    table: Table
    lines: Callable[..., Iterable[str]]
    columns: Callable[..., Values]
    unit: str | None
    log: Log
    writer: Writer | None = None
    added: tuple[str, ...] = ()

    def name_columns(self, prefix: str) -> None:
        """Name the new columns so that none takes the place of one in the table."""
        own = list(self.columns(*[[] for _ in self.table.fields]))
        taken = [prefix + name for name in own if prefix + name in self.table.names]
        while any(prefix + name in self.table.names for name in own):
            prefix = _PREFIX + prefix
        self.added = tuple(prefix + name for name in own)
        if taken:
            new = ", ".join(map(quoted, self.added))
            print_notes([f"The table has a column {quoted(taken[0])}, so answers go in {new}."])

    def __call__(self, piece: Piece) -> _Answered:
        batch = piece()
        if any(fault in NOT_RECORDS for fault in batch.faults.values()):
            every = range(len(batch.lines))
            batch = batch.take([i for i in every if batch.faults.get(i) not in NOT_RECORDS])
        sides = self.table.texts(batch, required=False)
        if self.table.layout == PLAIN:
            return self._plain(batch, sides[0])
        sides = [side[:] for side in sides]
        while True:
            for side, index in product(sides, batch.faults):
                side[index] = ""
            try:
                encoded, empty = self._encoded(batch, sides)
                break
            except ItemError as error:
                if error.index in batch.faults:
                    raise
                batch.faults[error.index] = f"the text {error.problem.rstrip('.')}"
        faults = [(batch.lines[index], batch.faults[index]) for index in sorted(batch.faults)]
        return _Answered(encoded, len(batch.lines), empty, faults)

    def _plain(self, batch: RowBatch, texts: list[str]) -> _Answered:
        try:
            return _Answered(self._encoded(batch, [texts])[0], len(texts), 0, [])
        except ItemError as error:
            where = (
                self.unit or f"{self.log.name.replace('standard input', 'Standard input')}, line"
            )
            refusal = f"{where} {batch.lines[error.index]} {error.problem}"
            if error.index and not self.writer:
                with suppress(ItemError):
                    return _Answered(
                        self._encoded(batch, [texts[: error.index]])[0], 0, 0, [], refusal
                    )
            raise DataError(refusal) from error

    def _encoded(self, batch: RowBatch, sides: list[list[str]]) -> tuple[Any, int]:
        """What to write, and how many records lack a text."""
        empty = {i for side in sides if not all(side) for i, text in enumerate(side) if not text}
        if self.writer:
            self._require_free_keys(batch)
            added = dict(zip(self.added, self.columns(*sides).values(), strict=True))
            for values, index in product(added.values(), empty):
                values[index] = None
            return self.writer.encode(batch, added), len(empty)
        lines = list(self.lines(*sides))
        if self.table.layout != PLAIN:
            for index in empty:
                lines[index] = lines[index] if lines[index].startswith("{") else ""
        text = "\n".join([*lines, ""])
        if self.table.layout != PLAIN and text.count("\n") != len(lines):  # from a cell's lines
            text = "".join(" ".join(line.splitlines()) + "\n" for line in lines)
        return text.encode(errors="backslashreplace"), len(empty)

    def _require_free_keys(self, batch: RowBatch) -> None:
        added = set(self.added)
        if isinstance(batch, ObjectBatch) and not added.isdisjoint(chain(*batch.records)):
            for line, record in zip(batch.lines, batch.records, strict=True):
                for key in added.intersection(record):
                    raise DataError(
                        f"{self.log.at(line)} has a key {quoted(key)}, which the first records "
                        f"lack. Give the answers other names, as with --prefix {_PREFIX}."
                    )
