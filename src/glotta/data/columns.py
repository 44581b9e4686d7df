"""Which columns, or JSON keys, hold the fields of a record.

The user's choice comes first. Otherwise each field has candidates by name, which `_NARROWING`
thins out, or else the columns that are left. If that allows more than one reading, the reader asks.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from glotta.data import names
from glotta.data.report import counted, quoted
from glotta.data.schema import PAIR, Schema
from glotta.errors import DataError

Choice = dict[str, tuple[int, ...]]  # the columns of each field

_CODE = re.compile(r"[a-z]{2,3}([-_]\w{2,4})?|https?://\S*")
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")


@dataclass(frozen=True)
class SampledColumn:
    """A column's place, its name as the lists have it, if it has one, and its first values."""

    index: int
    key: str | None
    values: list[object]

    @property
    def texts(self) -> list[str]:
        return [text for value in self.values if value is not None and (text := str(value).strip())]

    @property
    def counts_up(self) -> bool:
        texts = self.texts
        if len(texts) < 3 or not all(text.isdecimal() and len(text) < 20 for text in texts):
            return False
        return [int(text) - int(texts[0]) for text in texts] == list(range(len(texts)))

    @property
    def holds_words(self) -> bool:
        words = (value.strip() for value in self.values if isinstance(value, str))
        return any(text and not _NUMBER.fullmatch(text) for text in words)

    @property
    def holds_labels(self) -> bool:
        """Whether a few short values repeat."""
        texts = self.texts
        return 4 * len(set(texts)) <= len(texts) and all(len(text.split()) < 3 for text in texts)


def choose(
    schema: Schema, header: Sequence[str] | None, rows: Sequence[Sequence[object]], where: str
) -> Choice:
    """The columns of each field, given the header, if there is one, and some rows as wide."""
    shown = header or [str(cell) for cell in rows[0]]
    keys = list(map(names.name_key, shown))
    has = f"{where} has {counted(len(shown), 'column')} ("
    has += ", ".join(quoted(cell, 30) for cell in shown[:12]) + ", ..." * (len(shown) > 12) + ")"
    if schema.columns:
        groups = [tuple(_find(name, keys, has, schema) for name in g) for g in schema.columns]
        return dict(zip(schema.fields, groups, strict=False))
    sides = [names.of_language(keys, language) for language in schema.languages if header]
    if sides and all(len(side) == 1 for side in sides) and sides[0] != sides[1]:
        return dict(zip(schema.fields, map(tuple, sides), strict=True))
    table = [
        SampledColumn(index, names.stem(key) if header else None, [row[index] for row in rows])
        for index, key in enumerate(keys)
    ]
    fields = PAIR if schema.or_pairs and _holds_pairs(table) else schema.fields
    readings = _readings(fields, table, schema)
    used = {column.index for reading in readings for column in reading}
    if not readings or len(used) > len(fields):
        twins = header and len({keys[index] for index in used}) < len(used)
        doubt = f"which to read as {' and '.join(fields)} is not clear"
        example = [column.index for column in readings[0]] if readings else range(len(fields))
        raise DataError(
            f"{has}, {'two with one name' if twins else f'and {doubt}'}. Give names or numbers "
            f"with {schema.option}, such as {schema.option} {','.join(str(n + 1) for n in example)}"
            "; a+b reads two columns as one."
            + " To read whole lines, add --format text."
            * (schema.answering and not header)
        )
    best = max(readings, key=lambda r: sum(map(_loosely_named, fields, r, strict=False)))
    if schema.labelled and not any(map(_named, fields, best, strict=False)):
        _require_label_first(best[0], best[1], where)
    others = [column for column in table if column not in best]
    return {field: _with_companion(field, c, others) for field, c in zip(fields, best, strict=True)}


def _readings(
    fields: Sequence[str], table: list[SampledColumn], schema: Schema
) -> list[Sequence[SampledColumn]]:
    """Every way to give each field a column of its own, those in the table's order first."""
    named = [_candidates(field, len(fields) == 1, table) for field in fields]
    spare = [_spare(field, table, named, schema) for field in fields]
    for options in (
        [own or rest for own, rest in zip(named, spare, strict=True)],
        [sorted(own + rest, key=table.index) for own, rest in zip(named, spare, strict=True)],
    ):
        if found := [r for r in product(*options) if len({c.index for c in r}) == len(fields)]:
            return list(found)
    return []


def _candidates(field: str, alone: bool, table: list[SampledColumn]) -> list[SampledColumn]:
    usual = names.USUAL[field]
    if alone and (field == "source" or any(column.key in usual for column in table)):
        usual = names.USUAL["text"] | names.USUAL["source"]  # any of them may be meant
        usual |= names.SUBJECTS if field == "source" else set()
    languages = field not in ("label", "text")
    found = [c for c in table if c.key in usual or (languages and names.is_language(c.key or ""))]
    for rule in _NARROWING:
        found = rule(field, alone, found, table) or found
    return found


def _codes_are_not_text(
    field: str, _: bool, found: list[SampledColumn], __: list[SampledColumn]
) -> list[SampledColumn]:
    """`source` may hold a language's code, an address or the name of a corpus."""
    return [
        column
        for column in found
        if field == "label"
        or not (column.holds_labels or all(map(_CODE.fullmatch, column.texts)))
        or column.key not in ("source", "src", "target", "tgt")
    ]


def _the_fields_own_name(
    field: str, alone: bool, found: list[SampledColumn], table: list[SampledColumn]
) -> list[SampledColumn]:
    """`label`, `text`, `source_text` and `target` are meant. So is `source` beside `target`."""
    paired = any(column.key in ("target", "tgt") for column in table)
    own = [f"{field}_text", *["text"] * alone]
    own += [field, f"{field}s"] if field != "source" else ["source", "src"] * paired
    return next(filter(None, ([c for c in found if c.key == key] for key in own)), [])


_NARROWING = _codes_are_not_text, _the_fields_own_name


def _spare(
    field: str, table: list[SampledColumn], named: list[list[SampledColumn]], schema: Schema
) -> list[SampledColumn]:
    """The columns that no name claims, less ids, empty ones and what cannot be this field."""
    claimed = [column for found in named if len(found) == 1 for column in found]
    companions = {index for c in claimed for index in _with_companion("text", c, table)}
    left = [
        column
        for column in table
        if not any(column in found for found in named)
        and column.index not in companions
        and (column.texts or not column.values)
        and not (column.key is not None and names.is_bookkeeping(column.key))
    ]
    wanted = max(1, named.count([]))
    if len(left) > wanted and left[0].counts_up:
        del left[0]
    worded = [column for column in left if column.holds_words]
    if len(worded) >= wanted and not schema.labelled:
        left = worded
    if field in ("text", "source") and len(named) == 1 and len(table) > 1:
        labels = (names.USUAL["label"] | names.LOOSE["label"]) - {"target"}
        left = [column for column in left if column.key not in labels]
        if schema.or_pairs or len(left) == 1:
            left = [column for column in left if not column.holds_labels]
    return left


def _holds_pairs(table: list[SampledColumn]) -> bool:
    """Whether a target has its name, or no text has and two columns could be the sides."""
    texts = [column for column in table if column.holds_words and not column.holds_labels]
    keys = [column.key for column in texts]
    if any(key in names.USUAL["target"] or names.is_language(key or "") for key in keys):
        return len(keys) > 1
    if any(key in names.USUAL["text"] | names.USUAL["label"] for key in keys):
        return False
    if not any(column.key for column in table) and len(table) == 2:
        return not (table[0].counts_up or any(c.holds_labels or not c.texts for c in table))
    return sum(key is None or not names.is_bookkeeping(key) for key in keys) > 1


def _with_companion(
    field: str, column: SampledColumn, others: list[SampledColumn]
) -> tuple[int, ...]:
    """A lemma is read with its tags, and a body with its subject."""
    if column.key == "lemma":
        return column.index, *[c.index for c in others if c.key in names.TAGS][:1]
    if column.key in names.BODIES and field == "text":
        return *[c.index for c in others if c.key in names.SUBJECTS][:1], column.index
    return (column.index,)


def _named(field: str, column: SampledColumn) -> bool:
    return column.key in names.USUAL[field] or _loosely_named(field, column)


def _loosely_named(field: str, column: SampledColumn) -> bool:
    return column.key in names.LOOSE[field]


def _find(column: str | int, keys: list[str], has: str, schema: Schema) -> int:
    if isinstance(column, int) and column <= len(keys):
        return column - 1
    if isinstance(column, str) and keys.count(column) == 1:
        return keys.index(column)
    problem = "more than one" if column in keys else "no"
    raise DataError(f"{has} and {problem} column {column!r}. Correct {schema.option}.")


def _require_label_first(label: SampledColumn, text: SampledColumn, where: str) -> None:
    """Labels are short and repeat, and texts are not and do not."""
    if any(isinstance(value, list | tuple | set) for value in label.values):
        return
    labels, texts = ([str(value) for value in column.values] for column in (label, text))
    longer = sum(map(len, labels)) > sum(map(len, texts))
    varied = len(set(labels)) > max(len(set(texts)), len(labels) // 2)
    wordy = all(
        len(a.split()) > 2 and len(b.split()) == 1 for a, b in zip(labels, texts, strict=True)
    )
    only_texts_repeat = len(labels) >= 10 and len(set(labels)) >= 2 * len(set(texts))
    if (longer and (varied or wordy)) or (varied and only_texts_repeat):
        first, second = label.index + 1, text.index + 1
        raise DataError(
            f"{where}: the label is expected before the text, but {quoted(labels[0])} looks like "
            f"a text and {quoted(texts[0])} like its label. Add --columns {second},{first} "
            f"if so, or --columns {first},{second} if not."
        )
