"""`glotta.clean`: one pass over a corpus, through each check in turn."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain, compress, islice
from typing import Any, NamedTuple

from glotta.cleaning import rules
from glotta.data.plain import PLAIN
from glotta.data.report import Layout, Log, Report
from glotta.data.schema import TEXT, Columns, Schema
from glotta.data.sources import AlignedFiles, Data, Source, tidy
from glotta.data.tables import BLANK, NOT_RECORDS, RowBatch, Table, Values, distinct
from glotta.data.writers.api import check_outputs, sink, writing
from glotta.data.writers.base import ColumnWriter, Writer
from glotta.errors import ModelError, OptionError, listed
from glotta.files import StrPath
from glotta.models.base import Model
from glotta.models.classifier.identifier import Identifier
from glotta.models.loading import load_as
from glotta.text.display import printable

_GROUP_RECORDS, _GROUP_CHARACTERS = 10_000, 4_000_000


class Rejected(NamedTuple):
    """A dropped entry: its line number, why, and its text or its source and target."""

    line: int
    reason: str
    texts: tuple[str, ...]


@dataclass
class Cleaned:
    """`kept` and `rejected` hold the entries themselves only when there is no output file."""

    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    languages: list[list[str]] = field(default_factory=list)  # that each side was held to
    kept: list[Any] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        counts = {"read": self.read, "kept": self.read - self.dropped.total()}
        return counts | {"dropped": dict(self.dropped.most_common()), "languages": self.languages}


def clean(
    data: Data | None = None,
    output: StrPath | None = None,
    *,
    source: StrPath | None = None,
    target: StrPath | None = None,
    languages: str | Sequence[str] | None = None,
    models: Sequence[StrPath | Model] = (),
    rejected: StrPath | None = None,
    columns: Columns = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    quiet: bool = True,
) -> Cleaned:
    """Drop the noise from lines, pairs or records, and write the rest to `output`."""
    models = [models] if isinstance(models, str | os.PathLike | Model) else models
    origin = _origin(data, source, target, columns, encoding)
    paths = [path for path in (output, rejected) if path is not None]
    check_outputs(paths, [*origin.paths, *(m for m in models if not isinstance(m, Model))])
    log, table = next(origin.tables(Report()))
    loaded = [load_as(model, Model, threads) for model in models]
    language, checks = _checks(len(table.fields), languages, loaded, threads)
    # Records in memory come back as they were given, unless they are nothing but their texts.
    whole = not origin.paths and (table.named or len(table.names) > len(table.fields))

    result = Cleaned()
    with ExitStack() as stack:
        keep = _writer(stack, output, table)
        reject = _writer(stack, rejected, _table_of_rejected(table))
        for batch, sides, reasons in _judged(table, log, checks):
            result.read += len(reasons)
            result.dropped.update(filter(None, reasons))
            good = [index for index, reason in enumerate(reasons) if not reason]
            bad = [index for index, reason in enumerate(reasons) if reason]
            dropped = [Rejected(batch.lines[i], reasons[i], _texts(batch, sides, i)) for i in bad]
            if keep:
                keep.write(keep.encode(batch.take(good), {}))
            else:
                result.kept += _entries(table, batch, sides, good, whole)
                result.rejected += dropped
            if isinstance(reject, ColumnWriter) and bad:
                reject.write(reject.convert(_columns_of_rejected(table, batch.take(bad), dropped)))
        log.require_mostly_sound(result.read)
    result.languages = language.expected or []
    if not quiet:
        print(*map(printable, _account(result, table, log)), sep="\n", file=sys.stderr)
    return result


def _origin(
    data: Data | None,
    source: StrPath | None,
    target: StrPath | None,
    columns: Columns,
    encoding: str,
) -> Source | AlignedFiles:
    if data is None and source and target and columns is None:
        return AlignedFiles((source, target), encoding)
    if data is None or source or target:
        raise OptionError("Give either a file, or both --source and --target.")
    origin = Source.of(data, Schema(TEXT, or_pairs=True).naming(columns), encoding)
    if len(origin.paths) > 1:
        raise OptionError("Give one file at a time, or pipe several in with cat.")
    return origin


def _checks(
    sides: int, languages: str | Sequence[str] | None, models: list[Model], threads: int | None
) -> tuple[rules.WrongLanguage, list[rules.Check]]:
    """The check of languages, and all the checks in order."""
    taught = [m for m in models if isinstance(m, Identifier)][:1]
    language = rules.WrongLanguage(_expected(languages, sides), threads, *taught)
    checks: list[rules.Check] = [rules.Empty(), rules.Duplicate(), rules.Misread(), language]
    if sides == 2:
        checks[1:] = rules.Copied(), *checks[1:], rules.LengthRatio(), rules.DifferentNumbers()
    return language, checks + [_judge(model, sides) for model in models if model not in taught]


def _expected(languages: str | Sequence[str] | None, sides: int) -> list[list[str]] | None:
    """The languages of each side. `any` stands for no check."""
    if languages is None:
        return None
    codes = listed(languages)
    if codes == ["any"]:
        return [[]] * sides
    if sides == 2 and len(codes) != 2:
        raise OptionError("Pairs need two languages, the source's and the target's, such as en,fr.")
    return [[code] if code != "any" else [] for code in codes] if sides == 2 else [codes]


def _judge(model: Any, sides: int) -> rules.Check:
    from glotta.cleaning.judges import Garbled, Misaligned

    if model.kind == "language model":
        return Garbled(model)
    if model.kind == "translator" and sides == 2:
        return Misaligned(model)
    raise ModelError(
        f"This {model.kind} cannot judge this data. Give a language model, one identifier of "
        "languages, or a translator for pairs."
    )


def _judged(
    table: Table, log: Log, checks: list[rules.Check]
) -> Iterator[tuple[RowBatch, list[list[str]], list[str]]]:
    """Each batch, its texts, and why each record is dropped: empty for one that is kept.

    Small batches are judged together, since checks learn what is usual from their first.
    """
    batches = table.batches()
    while True:
        group, reasons, characters = [], [], 0
        for batch in batches:
            sides = [tidy(side) for side in table.texts(batch, required=False)]
            group.append((batch, sides))
            reasons += [batch.faults.get(index, "") for index in range(len(batch.lines))]
            for index, fault in batch.faults.items():
                if fault not in NOT_RECORDS:
                    log.reject(batch.lines[index], fault)
            characters += sum(map(len, sides[0]))
            if len(reasons) >= _GROUP_RECORDS or characters > _GROUP_CHARACTERS:
                break
        if not group:
            return
        joined = [list(chain(*parts)) for parts in zip(*(sides for _, sides in group), strict=True)]
        verdicts = iter(_reasons(joined, reasons, checks))
        for batch, sides in group:
            yield batch, sides, list(islice(verdicts, len(batch.lines)))


def _reasons(texts: list[list[str]], faults: list[str], checks: list[rules.Check]) -> list[str]:
    """Each record's fault, or else the first check that it fails."""
    reasons = ["empty" if fault == BLANK else fault for fault in faults]
    left, sides = list(range(len(reasons))), rules.Sides(texts)
    passed = [not reason for reason in reasons]
    for check in checks:
        if not all(passed):
            left, sides = [*compress(left, passed)], sides.where(passed)
        flags = check(sides).tolist() if left else []
        for index in compress(left, flags):
            reasons[index] = check.reason
        passed = [not flag for flag in flags]
    return reasons


def _texts(batch: RowBatch, sides: list[list[str]], index: int) -> tuple[str, ...]:
    """A record's texts. A row that could not be split stands whole in the first."""
    if index in batch.faults and batch.written:
        line = batch.written[index]
        return (line.decode() if isinstance(line, bytes) else line, "")[: len(sides)]
    return tuple(side[index] for side in sides)


def _entries(
    table: Table, batch: RowBatch, sides: list[list[str]], indexes: list[int], whole: bool
) -> list[Any]:
    if not whole:
        entries = list(zip(*sides, strict=True)) if sides[1:] else sides[0]
        return [entries[index] for index in indexes]
    records: list[Any] = batch.take(indexes).records
    if table.keyed or not table.named:
        return records
    return [dict(zip(table.names, row, strict=True)) for row in records]


def _writer(stack: ExitStack, path: StrPath | None, table: Table) -> Writer | None:
    if path is None:
        return None
    return stack.enter_context(writing(stack.enter_context(sink(path)), path, table))


def _other_columns(table: Table, names: Iterable[str]) -> list[str]:
    """Those that are not simply a field."""
    whole = [group[0][0] for group in table.fields.values() if len(group) == len(group[0]) == 1]
    used = {table.names[key] if isinstance(key, int) else key for key in whole}
    return [name for name in names if name not in used]


def _table_of_rejected(table: Table) -> Table:
    names = distinct(["line", "reason", *table.fields, *_other_columns(table, table.names)])
    return Table(Layout(""), names, {}, iter(()), for_excel=table.for_excel, keyed=table.keyed)


def _columns_of_rejected(table: Table, batch: RowBatch, dropped: list[Rejected]) -> Values:
    """The line, the reason and the texts of each record, and then its other columns."""
    own = batch.columns(table.names)
    others = _other_columns(table, own)
    first = zip(*((line, reason, *texts) for line, reason, texts in dropped), strict=True)
    values = [*map(list, first), *(own[name] for name in others)]
    return dict(zip(distinct(["line", "reason", *table.fields, *others]), values, strict=True))


def _account(result: Cleaned, table: Table, log: Log) -> list[str]:
    unit = "pairs" if len(table.fields) == 2 else "lines" if table.layout == PLAIN else "records"
    lines = [f"Read {result.read:,} {unit} from {log.name} ({replace(table.layout, unused=())})."]
    lines += [f"Warning: {warning}" for warning in log.report.warnings]
    if table.suffix is None and not log.malformed:  # such as a memory's untranslated units
        lines += log.report.skip_lines()
    if any(result.languages):
        held = " to ".join(" or ".join(side) or "any" for side in result.languages)
        lines.append(f"Languages: {held}. Choose others, or any, with --languages.")
    lines += [f"Dropped {count:,}: {reason}." for reason, count in result.dropped.most_common()]
    return [*lines, f"Kept {result.summary()['kept']:,}."]
