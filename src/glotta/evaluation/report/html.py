"""Pieces of a page. Every string that is not already `Html` is escaped on its way in."""

from collections.abc import Iterable, Sequence
from html import escape

from glotta.text.display import printable, shown

ROWS = 20  # of examples
_LONGEST_CELL = 400  # characters
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 60rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere; background: #fff }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dae1 }
p { color: #4b5565 }
svg { max-width: 100%; height: auto }
.scroll { overflow-x: auto; margin-bottom: 1.5rem }
table { border-collapse: collapse; overflow-wrap: break-word }
th, td { text-align: start; padding: .25rem .9rem .25rem 0; vertical-align: top }
td b { white-space: nowrap }
tr + tr { border-top: 1px solid #eceff3 }
.grid th, .grid td { padding: 0 .2rem; font: 12px/20px system-ui, sans-serif; white-space: pre }
.grid td { min-width: 16px; text-align: center }
.grid tr { border: 0 }
.grid th { text-align: end }
.grid tr:first-child th { vertical-align: bottom; padding: .3rem 0 }
.grid tr:first-child span { writing-mode: vertical-rl; rotate: 180deg }
"""


class Html(str):
    """Markup that is safe as it stands."""

    __slots__ = ()


def tag(name: str, *children: object, **attributes: str) -> Html:
    """An element. A trailing underscore is dropped from an attribute's name."""
    opening = "".join(f' {key.rstrip("_")}="{escape(text)}"' for key, text in attributes.items())
    inside = (c if isinstance(c, Html) else escape(printable(shown(c))) for c in children)
    return Html(f"<{name}{opening}>{''.join(inside)}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    lines = [tag("tr", *(tag("td", _cell(cell), dir="auto") for cell in row)) for row in rows]
    head = [tag("tr", *(tag("th", name) for name in header))] if header else []
    return tag("div", tag("table", *head, *lines), class_="scroll")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and 1000 <= value < 1e9):
        return f"{value:,.0f}"
    if type(value) is str and len(value) > _LONGEST_CELL:
        return f"{value[:_LONGEST_CELL]}…"
    return value


def grid(
    columns: Sequence[str], rows: Sequence[str], values: Sequence[Sequence[float]], counts: bool
) -> Html:
    """A table shaded by each cell's share of its row. Cells show their values if `counts`."""
    lines = [tag("tr", tag("th"), *(tag("th", tag("span", name)) for name in columns))]
    for name, row in zip(rows, values, strict=True):
        cells, total = [], sum(row) or 1
        for value in row:
            share = value / total
            style = (
                f"background:rgba(37,99,235,{share:.2f});color:{'#fff' if share > 0.6 else '#000'}"
            )
            cells.append(tag("td", value if counts and value else "", style=style))
        lines.append(tag("tr", tag("th", name), *cells))
    return tag("div", tag("table", *lines, class_="grid"), class_="scroll")


def section(title: str, note: str, *content: Html) -> Html:
    return tag("section", tag("h2", title), tag("p", note), *content)


def page(title: str, sections: Iterable[Html]) -> str:
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><style>{_STYLE}</style>'
    )
    body = tag("body", tag("h1", title), *sections)
    return "<!doctype html>\n" + tag(
        "html", tag("head", head, tag("title", title)), body, lang="en"
    )
