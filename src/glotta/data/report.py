"""What a pass over the data read, and what it left out."""

from dataclasses import dataclass, field

from glotta.data.lines import SHEETS, suffix_of
from glotta.errors import DataError

_MAX_SHOWN = 8


@dataclass
class Skip:
    """How often something was left out for one reason, and where first."""

    file: str
    line: int
    count: int = 0


@dataclass(frozen=True)
class Layout:
    """How a file was read. `origins` gives each field's column or key, in words."""

    format: str
    origins: dict[str, str] = field(default_factory=dict)
    headless: bool = False  # a table with no header
    unused: tuple[str, ...] = ()  # the other columns that hold something

    def __str__(self) -> str:
        uses = ", ".join(f"{name} from {origin}" for name, origin in self.origins.items())
        more = len(self.unused) - _MAX_SHOWN
        unused = ", ".join(self.unused[:_MAX_SHOWN]) + f" and {more} more" * (more > 0)
        parts = (
            self.format + " with no header" * self.headless,
            uses,
            unused and f"not used: {unused}",
        )
        return "; ".join(filter(None, parts))


@dataclass
class Report:
    """The account of one pass. `skipped` is keyed by reason."""

    unit: str = "record"
    count: int = 0
    first: dict[str, str] = field(default_factory=dict)
    files: dict[str, Layout] = field(default_factory=dict)
    skipped: dict[str, Skip] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The account in words, safe to print on a terminal."""
        files = [f"{name} ({layout})" for name, layout in self.files.items()]
        read = f"Read {counted(self.count, self.unit)} from"
        if len(files) == 1:
            lines = [f"{read} {files[0]}."]
        else:
            lines = [f"{read} {len(files):,} files:", *(f"  {f}" for f in files[:_MAX_SHOWN])]
            if len(files) > _MAX_SHOWN:
                lines.append(f"  and {len(files) - _MAX_SHOWN:,} more")
        first = ", ".join(
            quoted(text) if name == self.unit else f"{name} {quoted(text)}"
            for name, text in self.first.items()
        )
        lines.append(f"First {self.unit}: {first}")
        lines += self.skip_lines()
        lines += [f"Note: {note}" for note in self.notes]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return list(map(_escaped, lines))

    def skip_lines(self) -> list[str]:
        """One sentence for each reason to skip."""
        return [
            f"Skipped {skip.count:,}: {reason} (first at {place(skip.file, skip.line)})."
            for reason, skip in self.skipped.items()
        ]


MEMORY = "the data in memory"


class Log:
    """Writes one file's part of a report."""

    def __init__(self, report: Report, name: str) -> None:
        self.report = report
        self.name = name
        self.malformed = 0
        self.first_fault = ""

    def describe(self, layout: Layout) -> None:
        self.report.files[self.name] = layout

    def skip(self, line: int, reason: str) -> None:
        """Count something that is well formed but of no use."""
        if reason not in self.report.skipped:
            self.report.skipped[reason] = Skip(self.name, line)
        self.report.skipped[reason].count += 1

    def reject(self, line: int, reason: str) -> None:
        """Count a malformed row."""
        self.skip(line, reason)
        self.malformed += 1
        self.first_fault = self.first_fault or f"{self.at(line)}: {reason}"

    def require_mostly_sound(self, records: int) -> None:
        if 2 * self.malformed > records:
            raise DataError(
                f"{self.first_fault}. Most rows are malformed ({self.malformed:,} of {records:,}), "
                f"read as {self.report.files[self.name]}. "
                "Give every row the same form, or choose other columns."
            )

    def warn(self, line: int, warning: str) -> None:
        self.report.warnings.append(f"{self.at(line)}: {warning}")

    def at(self, line: int) -> str:
        return place(self.name, line)


def place(name: str, line: int) -> str:
    """A position, as messages give it."""
    unit = "row" if suffix_of(name) in (".parquet", *SHEETS) else "line"
    return f"{name}, {'item' if name == MEMORY else unit} {line:,}"


def counted(count: int, noun: str) -> str:
    """A number with its noun: 1 pair, 2 pairs."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str, limit: int = 70) -> str:
    """The start of a user's text, for a message."""
    return f'"{_escaped(text[:limit])}{"..." if len(text) > limit else ""}"'


def _escaped(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
