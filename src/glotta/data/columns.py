"""Which columns, or JSON keys, hold the fields of a record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from glotta.data.report import counted, quoted
from glotta.errors import DataError, OptionError, listed
from glotta.unicode import normalize

Columns = str | Sequence[str | int] | None
Row = tuple[int, Sequence[str]]  # a line number and its fields; a blank line has none


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# The header names of each field, the most telling first.
_NAMES = {
    "source": _words(
        "source src source_text source_sentence prompt question input original word grapheme "
        "graphemes spelling query context user"
    ),
    "target": _words(
        "target tgt trg target_text target_sentence reply answer response completion output "
        "translation pronunciation phonemes phones ipa transcription summary assistant bot"
    ),
    "label": _words("label labels class category intent sentiment language lang topic tag target"),
    "text": _words(
        "text sentence utterance content message review comment tweet body document query question"
    ),
}
_NAMES |= {"prompt": _NAMES["source"], "reply": _NAMES["target"]}
_INDEX_NAMES = {"", "#", "id", "idx", "index", "nr", "no.", "row", "row_id", "unnamed:_0"}
_LANGUAGE_NAMES = _words(
    "ar cs de en es fr it ja ko nl pl pt ru sv tr uk zh deu eng fra spa arabic chinese czech "
    "deutsch dutch english español français french german hindi italian japanese korean polish "
    "portuguese russian spanish swedish turkish ukrainian"
)
HEADER_WORDS = set(_LANGUAGE_NAMES).union(*_NAMES.values(), _INDEX_NAMES) - {""}


def name_key(name: object) -> str:
    """A header name without the differences that do not matter."""
    return "_".join(normalize("NFKC", str(name)).casefold().replace("-", " ").split())


@dataclass(frozen=True)
class Schema:
    """The fields that a reader wants, and the columns that the user named for them."""

    fields: tuple[str, ...]
    columns: tuple[str | int, ...] = ()
    turns: bool = False  # a JSON record may be a whole conversation

    @classmethod
    def of(cls, fields: tuple[str, ...], columns: Columns, *, turns: bool = False) -> "Schema":
        """Check the `columns` option."""
        if columns is None:
            return cls(fields, turns=turns)
        names = listed(columns)
        chosen = tuple(int(n) if n.removeprefix("-").isdecimal() else name_key(n) for n in names)
        given = f"--columns {','.join(names)}"
        if len(chosen) != len(fields) and not (turns and len(chosen) == 1):
            raise OptionError(
                f"{given} must name {counted(len(fields), 'column')}: {','.join(fields)}."
            )
        if any(isinstance(column, int) and column < 1 for column in chosen):
            raise OptionError(f"{given}: columns are numbered from 1.")
        if len(set(chosen)) < len(chosen):
            raise OptionError(f"{given} names one column twice.")
        return cls(fields, chosen, turns)

    @property
    def labelled(self) -> bool:
        return self.fields[0] == "label"

    @property
    def plain(self) -> bool:
        """Whether a whole line can be a record."""
        return len(self.fields) == 1 and not self.columns

    def is_header(self, cells: Sequence[str], below: Iterable[Sequence[str]]) -> bool:
        """Whether this row, found at the top of a table, names the columns."""
        keys = [name_key(cell[:100]) for cell in cells]
        if named := {column for column in self.columns if isinstance(column, str)}:
            return named <= set(keys)
        known = HEADER_WORDS.intersection(keys)
        if len(known) != 1 or len(keys) < len(self.fields):
            return len(known) > 1
        # One familiar word may as well be data, such as the label "text".
        (word,) = known
        column = keys.index(word)
        if any(len(cell.split()) > 2 for cell in cells) or any(
            row[column : column + 1] == cells[column : column + 1] and row != cells for row in below
        ):
            return False
        if len(self.fields) == 1 and word in _NAMES["text"]:
            return True
        if len(keys) > 2 and word in _INDEX_NAMES:
            return True
        return "text" in self.fields and word in ("text", "label")

    def choose(
        self, names: Sequence[str] | None, rows: Sequence[Sequence[object]], where: str
    ) -> list[int]:
        """The index of each field, given the header, if there is one, and some rows as wide."""
        keys = list(map(name_key, names or ()))
        shown = names or [str(cell) for cell in rows[0]]
        has = f"{where} has {counted(len(shown), 'column')} ("
        has += ", ".join(quoted(cell, 30) for cell in shown[:12]) + ")"
        if self.columns:
            present = list(map(name_key, shown))
            for column in self.columns:
                _find(column, present, has)  # blame a misspelt name before the lack of a header
            return [_find(column, keys or [""] * len(shown), has) for column in self.columns]
        found = self._by_name(keys)
        for index in found:
            if index is not None and keys.count(keys[index]) > 1:
                raise DataError(f"{has}, two with one name. Choose by number with --columns.")
        spare = [
            index
            for index in range(len(shown))
            if index not in found
            and (not rows or any(str(row[index]).strip() for row in rows))
            and not (keys and keys[index] in _INDEX_NAMES)
        ]
        if not keys and len(spare) > len(found) and _counts_up([row[0] for row in rows]):
            del spare[0]
        if None in found and len(spare) != found.count(None):
            example = ",".join(str(n + 1) for n in range(len(found)))
            raise DataError(
                f"{has}, and which to read as {' and '.join(self.fields)} is not clear. "
                f"Give their names or numbers with --columns, such as --columns {example}."
            )
        chosen = [spare.pop(0) if index is None else index for index in found]
        if self.labelled and found == [None, None]:
            _require_label_first(rows, chosen[0], chosen[1], where)
        return chosen

    def _by_name(self, keys: list[str]) -> list[int | None]:
        return [
            next((keys.index(name) for name in _NAMES[field] if name in keys), None)
            for field in self.fields
        ]


def _find(column: str | int, keys: list[str], has: str) -> int:
    if isinstance(column, int) and column <= len(keys):
        return column - 1
    if isinstance(column, str) and keys.count(column) == 1:
        return keys.index(column)
    problem = "more than one" if column in keys else "no"
    raise DataError(f"{has} and {problem} column {column!r}. Correct --columns.")


def _counts_up(cells: list[object]) -> bool:
    """Whether a column numbers the rows."""
    texts = [str(cell).strip() for cell in cells]
    if len(texts) < 3 or not all(text.isdecimal() and len(text) < 20 for text in texts):
        return False
    numbers = list(map(int, texts))
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _require_label_first(
    rows: Sequence[Sequence[object]], label: int, text: int, where: str
) -> None:
    """Labels are short and repeat, and texts are not and do not."""
    labels, texts = ([str(row[index]) for row in rows] for index in (label, text))
    longer = sum(map(len, labels)) > sum(map(len, texts))
    varied = len(set(labels)) > max(len(set(texts)), len(rows) // 2)
    wordy = all(
        len(a.split()) > 2 and len(b.split()) == 1 for a, b in zip(labels, texts, strict=True)
    )
    only_texts_repeat = len(rows) >= 10 and len(set(labels)) >= 2 * len(set(texts))
    if (longer and (varied or wordy)) or (varied and only_texts_repeat):
        raise DataError(
            f"{where}: the label is expected before the text, but {quoted(labels[0])} looks like "
            f"a text and {quoted(texts[0])} like its label. Add --columns {text + 1},{label + 1} "
            f"if so, or --columns {label + 1},{text + 1} if not."
        )
