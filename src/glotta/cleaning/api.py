"""`glotta.clean`: one pass over a corpus, through each check in turn."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple

from glotta.cleaning import rules
from glotta.cleaning.output import TABLES, check_outputs, formatted, header, line_writer
from glotta.data import Data
from glotta.data.columns import Columns, Row
from glotta.data.entries import PAIR, Entries
from glotta.data.formats import suffix_of
from glotta.errors import ModelError, OptionError, listed
from glotta.files import StrPath
from glotta.models.base import Model
from glotta.models.loading import load_as
from glotta.text.display import printable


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
    """Drop the noise from lines or pairs, and write the rest to `output`."""
    models = [models] if isinstance(models, str | os.PathLike | Model) else models
    entries = Entries(data, (source, target), columns, encoding)
    paths = [path for path in (output, rejected) if path is not None]
    check_outputs(paths, [*entries.paths, *(m for m in models if not isinstance(m, Model))])
    names = entries.fields
    language = rules.WrongLanguage(_expected(languages, len(names)), threads)
    checks: list[rules.Check] = [rules.Empty(), rules.Duplicate(), rules.Misread(), language]
    if names == PAIR:
        checks[1:] = rules.Copied(), *checks[1:], rules.LengthRatio()
    checks += [_judge(load_as(model, Model, threads), names) for model in models]

    result = Cleaned()
    with ExitStack() as stack:
        keep, reject = (p and stack.enter_context(line_writer(p)) for p in (output, rejected))
        suffix = suffix_of(os.fspath(output or ""))
        as_written = entries.suffix is not None and (
            suffix == entries.suffix or suffix not in TABLES
        )
        reasons_and_names = "line", "reason", *names
        if keep and output and not as_written:
            keep(header(output, names))
        if reject and rejected:
            reject(header(rejected, reasons_and_names))
        for above, rows, written in entries.batches():
            reasons = _reasons(rows, entries.faults, checks)
            result.read += len(rows)
            result.dropped.update(filter(None, reasons))
            good = [not reason for reason in reasons]
            kept = (texts for _, texts in compress(rows, good))
            dropped = [
                Rejected(line, reason, _texts(texts, written[index : index + 1], len(names)))
                for index, ((line, texts), reason) in enumerate(zip(rows, reasons, strict=True))
                if reason
            ]
            if keep and output:
                keep(
                    [*above, *compress(written, good)]
                    if as_written
                    else formatted(output, names, kept)
                )
            else:
                result.kept += (tuple(texts) if names == PAIR else texts[0] for texts in kept)
                result.rejected += dropped
            if reject and rejected:
                reject(
                    formatted(rejected, reasons_and_names, ((*r[:2], *r.texts) for r in dropped))
                )
    result.languages = language.expected or []
    if not quiet:
        print(*map(printable, _account(result, entries)), sep="\n", file=sys.stderr)
    return result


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


def _judge(model: Any, names: tuple[str, ...]) -> rules.Check:
    from glotta.cleaning.judges import Garbled, Misaligned

    if model.kind == "language model":
        return Garbled(model)
    if model.kind == "translator" and names == PAIR:
        return Misaligned(model)
    raise ModelError(
        f"A {model.kind} cannot judge this data. Give a language model, or a translator for pairs."
    )


def _reasons(rows: list[Row], faults: dict[int, str], checks: list[rules.Check]) -> list[str]:
    """Why each row is dropped, by the first check that it fails; empty for one that is kept."""
    reasons = ["" if texts else faults.pop(line, "empty") for line, texts in rows]
    left = [index for index, reason in enumerate(reasons) if not reason]
    sides = [list(side) for side in zip(*(rows[index][1] for index in left), strict=True)]
    for check in checks:
        if left and (flags := check(sides)).any():
            for index in compress(left, flags.tolist()):
                reasons[index] = check.reason
            passed = (~flags).tolist()
            left, sides = [*compress(left, passed)], [[*compress(side, passed)] for side in sides]
    return reasons


def _texts(texts: Sequence[str], written: list[str], count: int) -> tuple[str, ...]:
    """A row's texts. A row that could not be split stands whole in the first."""
    return (*(texts or written), "", "")[:count]


def _account(result: Cleaned, entries: Entries) -> list[str]:
    ((name, layout),) = entries.report.files.items()
    unit = "pairs" if entries.fields == PAIR else "lines"
    lines = [f"Read {result.read:,} {unit} from {name} ({layout})."]
    lines += [f"Warning: {warning}" for warning in entries.report.warnings]
    if any(result.languages):
        held = " to ".join(" or ".join(side) or "any" for side in result.languages)
        lines.append(f"Languages: {held}. Choose others, or any, with --languages.")
    lines += [f"Dropped {count:,}: {reason}." for reason, count in result.dropped.most_common()]
    return [*lines, f"Kept {result.summary()['kept']:,}."]
