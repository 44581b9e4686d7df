"""What a caller wants from each record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from glotta.data.names import name_key
from glotta.data.report import counted
from glotta.errors import OptionError, listed

Columns = str | Sequence[str | int] | None

PAIR, TEXT = ("source", "target"), ("text",)


@dataclass(frozen=True)
class Schema:
    """The wanted fields, and for each the columns, by key or number, that the user named."""

    fields: tuple[str, ...]
    columns: tuple[tuple[str | int, ...], ...] = ()
    languages: tuple[str, ...] = ()  # of the fields, which may name their columns
    turns: bool = False  # a record may be a whole conversation
    or_pairs: bool = False  # a record may be a pair, where one text is wanted
    answering: bool = False  # a model answers each record, perhaps while its sender waits

    @property
    def option(self) -> str:
        """The option that names columns."""
        return "--field" if self.answering else "--columns"

    @property
    def labelled(self) -> bool:
        return self.fields[0] == "label"

    @property
    def plain(self) -> bool:
        """Whether a whole line can be a record."""
        return (len(self.fields) == 1 or self.answering) and not self.columns

    def naming(self, columns: Columns) -> Schema:
        """With the option's columns. `a+b` joins two, as does `a,b` where one text is wanted."""
        if columns is None:
            return self
        names = listed(columns)
        given = f"{self.option} {','.join(names)}"
        chosen = [tuple(map(_column, n.split("+") if all(n.split("+")) else [n])) for n in names]
        every = [column for group in chosen for column in group]
        fields = PAIR if self.or_pairs and len(chosen) > 1 else self.fields
        if len(fields) == 1 and every:
            chosen = [tuple(every)]
        if len(chosen) != len(fields) and not (self.turns and len(every) == 1):
            raise OptionError(
                f"{given} must name {counted(len(fields), 'column')}: {','.join(fields)}. "
                "To read several as one, join them with +."
            )
        if any(isinstance(column, int) and column < 1 for column in every):
            raise OptionError(f"{given}: columns are numbered from 1.")
        if len(set(every)) < len(every):
            raise OptionError(f"{given} names one column twice.")
        return replace(self, fields=fields, columns=tuple(chosen), or_pairs=False)


def _column(name: str) -> str | int:
    return int(name) if name.strip().removeprefix("-").isdecimal() else name_key(name)
