"""Which row of a table, if any, names its columns."""

import re
from collections.abc import Sequence

from glotta.data import names
from glotta.data.report import Log, quoted
from glotta.data.schema import Schema
from glotta.errors import DataError

Row = tuple[int, Sequence[str]]  # a line number and its cells

_MAX_TITLE_ROWS = 10
_NAME = re.compile(r"[\w()-]+( [\w()-]+)?")


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(rows: list[Row], schema: Schema) -> Row | None:
    """The first row, or the one below a title, if it names the columns. No row is blank."""
    table = [cells for _, cells in rows]
    for index, (line, cells) in enumerate(rows[: _MAX_TITLE_ROWS + 1]):
        above, below = table[:index], table[index + 1 :]
        if any("\t" in cell for cell in cells) or not _is_header(cells, below, schema):
            continue
        if not above:
            return line, cells
        set_apart = index < 4 and rows[index - 1][0] < line - 1
        titles = all(
            filled(row) < 2 or len(row) != len(cells) or row[0].startswith("#") for row in above
        )
        grouping = index == 1 and filled(above[0]) < filled(cells) - 1
        fits = 2 * sum(len(row) == len(cells) for row in below) >= len(below)
        if len(cells) > 1 and fits and (titles or set_apart or grouping):
            return line, cells
    return None


def _is_header(cells: Sequence[str], below: list[Sequence[str]], schema: Schema) -> bool:
    keys = [names.name_key(cell[:100]) for cell in cells]
    if named := {name for group in schema.columns for name in group if isinstance(name, str)}:
        return named <= set(keys)
    if len(set(schema.languages)) > 1 and set(map(names.name_key, schema.languages)) <= set(keys):
        return True
    keys = list(map(names.stem, keys))
    known = set(filter(names.is_known, keys))
    if len(known) > 1:
        return True
    if len(keys) < len(schema.fields) or any(len(cell.split()) > 2 for cell in cells):
        return False
    if len(keys) > 1 and _words_above_numbers(cells, below):
        return True
    return any(_one_word_suffices(word, keys, cells, below, schema) for word in known)


def _words_above_numbers(cells: Sequence[str], below: list[Sequence[str]]) -> bool:
    """A column of numbers starts with a word, and no cell beside that is a number."""
    if len(below) < 2 or not all(re.search(r"[^\W\d]|^\s*#?\s*$", cell) for cell in cells):
        return False
    numbers = (
        all(index < len(row) and row[index].strip().isdecimal() for row in below)
        for index, cell in enumerate(cells)
        if _NAME.fullmatch(cell.strip())
    )
    return any(numbers)


def _one_word_suffices(
    word: str, keys: list[str], cells: Sequence[str], below: list[Sequence[str]], schema: Schema
) -> bool:
    """One familiar word may as well be data, such as the label "text", which then recurs."""
    column = slice(keys.index(word), keys.index(word) + 1)
    if any(row[column] == cells[column] and row != cells for row in below):
        return False
    if len(schema.fields) == 1 and word in names.USUAL["text"] | names.LOOSE["text"]:
        return True
    if schema.fields == ("source",) and word in names.USUAL["source"] and len(keys) == 1:
        return True
    if len(keys) > len(schema.fields) and names.is_bookkeeping(word):
        return True
    return "text" in schema.fields and word in ("text", "label")


def doubt_header(
    rows: list[Row], chosen: Sequence[int], schema: Schema, log: Log, *, ask: bool
) -> None:
    """Speak up about a first row that is unlike the others in the way that a header would be."""
    line, first = rows[0]
    cells = [first[index].strip() for index in chosen]
    others = [row for _, row in rows[1:]]
    if len(others) < 3 or not all(map(_NAME.fullmatch, cells)):
        return
    wordy = [len(row[chosen[-1]].split()) > 2 for row in others[:20]]
    odd = unlike = " " not in cells[-1] and sum(wordy) >= 0.8 * len(wordy)
    if schema.labelled:
        labels = [row[chosen[0]].strip() for row in others]
        odd = cells[0] not in labels and len(set(labels)) < len(labels)
    else:
        odd |= any(names.is_known(cell.split()[0].casefold()) for cell in cells)
    advice = f"If it is a header, add {schema.option} {quoted(','.join(cells))}"
    if odd and unlike and ask and not schema.columns:
        numbers = ",".join(str(index + 1) for index in chosen)
        raise DataError(
            f"{log.at(line)}: this row is unlike the others. {advice}; "
            f"if it is data, add {schema.option} {numbers}."
        )
    if odd:
        log.warn(line, f"this was read as data. {advice}.")
