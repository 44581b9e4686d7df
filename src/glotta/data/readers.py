"""The four kinds of record: pairs, labelled texts, texts and conversations."""

from collections.abc import Iterable, Iterator

from glotta.data.columns import Columns, Schema
from glotta.data.formats import LABEL_PREFIX
from glotta.data.lines import FilePath
from glotta.data.records import Records
from glotta.data.report import Report, counted, quoted
from glotta.data.sources import AlignedFiles, Data, Source
from glotta.errors import DataError, OptionError
from glotta.unicode import normalize

_PAIR = ("source", "target")
_LABELLED = ("label", "text")
_BLANK = "blank"
_MAX_LABELS_SHOWN = 5


def read_pairs(
    data: Data | None = None,
    *,
    source: FilePath | None = None,
    target: FilePath | None = None,
    columns: Columns = None,
    encoding: str = "utf-8",
) -> Records[tuple[str, str]]:
    """(source, target) records from `data`, or from two files aligned by line."""
    origin: Source | AlignedFiles
    if data is not None and source is None and target is None:
        origin = Source.of(data, Schema.of(_PAIR, columns), encoding)
    elif data is None and source is not None and target is not None:
        if columns is not None:
            raise OptionError("--source and --target are read as whole lines. Leave --columns out.")
        origin = AlignedFiles(source, target, encoding)
    else:
        raise OptionError("Give either a file of pairs, or both --source and --target.")

    def produce(report: Report) -> Iterator[tuple[str, str]]:
        count = copies = 0
        for pair in _both_fields(origin, _PAIR, report):
            count += 1
            copies += pair[0] == pair[1]
            yield pair
        if count and copies == count:
            raise DataError(
                f"In {', '.join(report.files)}, every source equals its target "
                f"({counted(count, 'pair')}), so this is not a training set. "
                "Check that these are the right files and columns."
            )
        if 2 * copies > count:
            report.warnings.append(
                f"in {copies:,} of {count:,} pairs the target equals the source."
            )

    return Records(produce, "pair", _PAIR, once=origin.once)


def read_labelled(
    data: Data, *, columns: Columns = None, encoding: str = "utf-8"
) -> Records[tuple[str, str]]:
    """(label, text) records. Labels with one `label_key` all take the first one's spelling."""
    origin = Source.of(data, Schema.of(_LABELLED, columns), encoding)

    def produce(report: Report) -> Iterator[tuple[str, str]]:
        by_key: dict[str, str] = {}
        by_spelling: dict[str, str] = {}
        merged = []
        for written, text in _both_fields(origin, _LABELLED, report):
            if written not in by_spelling:
                label = written.removeprefix(LABEL_PREFIX) or written
                by_spelling[written] = by_key.setdefault(label_key(label), " ".join(label.split()))
                if by_spelling[written] != label:
                    merged.append(f"{quoted(label)} as {quoted(by_spelling[written])}")
            yield by_spelling[written], text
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
    origin = Source.of(data, Schema.of(("text",), columns), encoding)

    def produce(report: Report) -> Iterator[str]:
        for log, rows in origin.parts(report):
            for line, fields in rows:
                if fields:
                    yield fields[0]
                elif keep_empty:
                    yield ""
                else:
                    log.skip(line, _BLANK)

    return Records(produce, "text", ("text",), once=origin.once)


def read_conversations(
    data: Data, *, columns: Columns = None, encoding: str = "utf-8"
) -> Records[tuple[str, ...]]:
    """Conversations of two turns or more. A row of a prompt-reply table is one of two."""
    origin = Source.of(data, Schema.of(("prompt", "reply"), columns, turns=True), encoding)

    def produce(report: Report) -> Iterator[tuple[str, ...]]:
        for log, rows in origin.parts(report):
            for line, fields in rows:
                turns = tuple(filter(None, fields))
                if len(turns) < 2:
                    log.skip(line, "fewer than two turns" if turns else _BLANK)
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
    origin: Source | AlignedFiles, names: tuple[str, str], report: Report
) -> Iterator[tuple[str, str]]:
    for log, rows in origin.parts(report):
        for line, fields in rows:
            if not fields:
                log.skip(line, _BLANK)
            elif fields[0] and fields[1]:
                yield fields[0], fields[1]
            else:
                log.skip(line, f"empty {names[bool(fields[0])]}")
