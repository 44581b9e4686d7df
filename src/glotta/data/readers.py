"""The four kinds of record: pairs, labelled texts, texts and conversations."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from glotta.data.lines import FilePath
from glotta.data.plain import LABEL_PREFIX
from glotta.data.records import Records
from glotta.data.report import Report, counted, quoted
from glotta.data.schema import PAIR, TEXT, Columns, Schema
from glotta.data.sources import AlignedFiles, Data, Source, rows_of
from glotta.data.tables import BLANK, SEVERAL
from glotta.errors import DataError, OptionError
from glotta.unicode import normalize

_LABELLED = ("label", "text")
_MAX_LABELS_SHOWN = 5


def read_pairs(
    data: Data | None = None,
    *,
    source: FilePath | None = None,
    target: FilePath | None = None,
    columns: Columns = None,
    encoding: str = "utf-8",
    languages: Sequence[str] | None = None,
    copies: bool = False,
) -> Records[tuple[str, str]]:
    """(source, target) records from `data`, or from two files aligned by line.

    Two `languages` choose the sides of data that names both. `copies` says that targets may all
    equal their sources, as in a list of terms to keep.
    """
    origin: Source | AlignedFiles
    if data is not None and source is None and target is None:
        origin = Source.of(
            data, Schema(PAIR, languages=tuple(languages or ())).naming(columns), encoding
        )
    elif data is None and source is not None and target is not None:
        if columns is not None:
            raise OptionError("--source and --target are read as whole lines. Leave --columns out.")
        origin = AlignedFiles((source, target), encoding)
    else:
        raise OptionError("Give either a file of pairs, or both --source and --target.")

    def produce(report: Report) -> Iterator[tuple[str, str]]:
        count = same = 0
        for pair in _both_fields(origin, PAIR, report):
            count += 1
            same += pair[0] == pair[1] and not copies
            yield pair
        if count and same == count:
            raise DataError(
                f"In {', '.join(report.files)}, every source equals its target "
                f"({counted(count, 'pair')}), so this is not a training set. "
                "Check that these are the right files and columns."
            )
        if 2 * same > count:
            report.warnings.append(f"in {same:,} of {count:,} pairs the target equals the source.")

    return Records(produce, "pair", PAIR, once=origin.once)


def read_labelled(
    data: Data, *, columns: Columns = None, encoding: str = "utf-8", keep_unlabelled: bool = False
) -> Records[tuple[str, ...]]:
    """(label, text) records, or (*labels, text) where a record has a list of labels.

    Labels with one `label_key` all take the first one's spelling.
    """
    origin = Source.of(data, Schema(_LABELLED).naming(columns), encoding)

    def produce(report: Report) -> Iterator[tuple[str, ...]]:
        by_key: dict[str, str] = {}
        merged = []

        @cache
        def spelling(written: str) -> str:
            label = written.removeprefix(LABEL_PREFIX) or written
            first = by_key.setdefault(label_key(label), " ".join(label.split()))
            if first != label:
                merged.append(f"{quoted(label)} as {quoted(first)}")
            return first

        for written, text in _both_fields(origin, _LABELLED, report, keep_unlabelled):
            if written and SEVERAL not in written:
                yield spelling(written), text
            else:
                labels = filter(None, map(str.strip, written.split(SEVERAL)))
                yield *dict.fromkeys(map(spelling, labels)), text
        if merged:
            shown, rest = merged[:_MAX_LABELS_SHOWN], merged[_MAX_LABELS_SHOWN:]
            more = f" and {len(rest):,} more" if rest else ""
            report.notes.append(
                "labels that differ only by case, spaces or accent encoding are one label: "
                f"read {', '.join(shown)}{more}."
            )
        report.warnings += _near_twins(by_key.values())

    return Records(produce, "example", _LABELLED, once=origin.once)


def read_texts(
    data: Data, *, columns: Columns = None, encoding: str = "utf-8", keep_empty: bool = False
) -> Records[str]:
    """Plain lines, or one column of a table. A list of `str` is the texts themselves."""
    origin = Source.of(data, Schema(TEXT).naming(columns), encoding)

    def produce(report: Report) -> Iterator[str]:
        for log, table in origin.tables(report):
            for line, fields in rows_of(table, log):
                if any(fields):
                    yield fields[0]
                elif keep_empty:
                    yield ""
                else:
                    log.skip(line, BLANK)

    return Records(produce, "text", TEXT, once=origin.once)


def read_conversations(
    data: Data, *, columns: Columns = None, encoding: str = "utf-8"
) -> Records[tuple[str, ...]]:
    """Conversations of two turns or more. A row of a prompt-reply table is one of two."""
    origin = Source.of(data, Schema(("prompt", "reply"), turns=True).naming(columns), encoding)

    def produce(report: Report) -> Iterator[tuple[str, ...]]:
        for log, table in origin.tables(report):
            for line, fields in rows_of(table, log):
                turns = tuple(filter(None, fields))
                if len(turns) < 2:
                    log.skip(line, "fewer than two turns" if turns else BLANK)
                    continue
                for _ in range(len(fields) - len(turns)):
                    log.skip(line, "empty turn")
                yield turns

    return Records(produce, "conversation", ("opening", "reply"), once=origin.once)


def label_key(label: str) -> str:
    """What two labels share if they differ only by case, spacing or accent encoding."""
    return " ".join(normalize("NFC", normalize("NFD", label).casefold()).split())


def _near_twins(labels: Iterable[str]) -> list[str]:
    """Warnings of labels that differ only by a final full stop or the width of their letters."""
    seen: dict[str, str] = {}
    warnings = []
    for label in labels:
        twin = seen.setdefault(label_key(normalize("NFKC", label)).removesuffix("."), label)
        if twin != label:
            warnings.append(f"{quoted(twin)} and {quoted(label)} are read as two labels.")
    return warnings[:_MAX_LABELS_SHOWN]


def _both_fields(
    origin: Source | AlignedFiles,
    names: tuple[str, str],
    report: Report,
    first_optional: bool = False,
) -> Iterator[tuple[str, str]]:
    for log, table in origin.tables(report):
        for line, fields in rows_of(table, log):
            if fields and fields[1] and (fields[0] or first_optional):
                yield fields[0], fields[1]
            elif not any(fields):
                log.skip(line, BLANK)
            else:
                log.skip(line, f"empty {names[bool(fields[0])]}")
