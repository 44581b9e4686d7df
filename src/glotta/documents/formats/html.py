"""HTML, whole or a fragment. Text and the attributes that readers see change, and nothing else."""

import re
from collections.abc import Iterator
from functools import partial
from html import escape, unescape
from html.parser import HTMLParser
from itertools import accumulate, pairwise
from typing import NamedTuple

from glotta.documents.formats.inline import (
    Role,
    Token,
    segmented,
    text_tokens,
    token,
    with_line_ends,
)
from glotta.documents.formats.pieces import (
    Dialect,
    Entry,
    Original,
    Parsed,
    Piece,
    as_it_was,
    spliced,
)
from glotta.documents.tags import holds_no_prose
from glotta.text.markup_names import BLOCK_TAGS, CODE_TAGS, VOID_TAGS

_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s"'=/>]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]++)""")
_VISIBLE = ("alt", "title", "placeholder", "label", "aria-label", "aria-description", "abbr")
_VISIBLE_META = re.compile(r"(?:og:|twitter:)?(?:description|title|keywords)", re.IGNORECASE)
_LOOKED_BACK = 100  # open elements
_BUTTONS = ("button", "submit", "reset")
_TAG_AS_TEXT = re.compile(r"(&lt;(?:(?!&[lg]t;)[^\n]){1,100}+&gt;|\{%[^{}]{0,500}%\})")
_LONG_REFERENCE = re.compile(r"&#(?=\d{100})")  # Python refuses to read so many digits
# The end tag of one of these may be left out before another.
_SIBLINGS = [("li",), ("dt", "dd"), ("td", "th", "tr"), ("option", "optgroup")]


def _escape(text: str) -> str:
    return escape(text, quote=False).replace("\xa0", "&nbsp;")


def decode(markup: str) -> str:
    return unescape(_LONG_REFERENCE.sub("&amp;#", markup))


HTML = Dialect(_escape)


def parse(original: Original) -> Parsed:
    return Parsed(HtmlReader().pieces(original.text, 1))


class _Event(NamedTuple):
    kind: str  # start, empty, end, text or other
    name: str
    start: int


class _Events(HTMLParser):
    """Where each tag, comment and stretch of text starts."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self.found: list[_Event] = []
        # The parser needs no references, and would search for the end of a tag from every `<`.
        last = text.rfind(">") + 1
        self.feed(text[:last].replace("&", "_").replace("<![", "<!_") + "_" * (len(text) - last))
        self.close()

    def _add(self, kind: str, name: str = "") -> None:
        line, column = self.getpos()
        if kind != "text" or not self.found or self.found[-1].kind != "text":
            self.found.append(_Event(kind, name, self._lines[line - 1] + column))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._add("empty" if tag in VOID_TAGS else "start", tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._add("empty", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


class HtmlReader:
    """Remembers which elements are open, since Markdown comes between the tags that it holds."""

    def __init__(self) -> None:
        self._open: list[tuple[str, bool]] = []  # each name, and whether its content stays

    @property
    def is_verbatim(self) -> bool:
        return bool(self._open) and self._open[-1][1]

    def within(self) -> HtmlReader:
        """A reader for a paragraph at this place, whose own open elements end with it."""
        reader = HtmlReader()
        reader._open = self._open[-_LOOKED_BACK:]
        return reader

    def pieces(self, text: str, line: int, dialect: Dialect = HTML) -> list[Piece]:
        return segmented(with_line_ends(joined_words([*self.tokens(text, line)])), line, dialect)

    def tokens(self, text: str, line: int) -> Iterator[Token]:
        events = [_Event("text", "", 0), *_Events(text).found, _Event("", "", len(text))]
        for (kind, name, start), following in pairwise(events):
            markup = text[start : following.start]
            if kind in ("start", "empty", "end"):
                yield self._tag(kind, name, markup, line)
            elif self.is_verbatim:
                yield token(Role.WORD, markup, "verbatim")
            elif kind == "other":
                yield token(Role.MARK, markup)
            else:
                yield from _text(markup)
            line += markup.count("\n")

    def _tag(self, kind: str, name: str, markup: str, line: int) -> Token:
        pieces: list[Piece] = [markup]
        if kind == "end":
            stays = self.is_verbatim
            self._close((name,), ())
        else:
            self._close_implied(name)
            in_code = any(each in CODE_TAGS for each, _ in self._open[-_LOOKED_BACK:])
            resumes = _attributes(markup).get("translate") == "yes" and not in_code
            stays = not resumes and (self.is_verbatim or holds_no_prose(markup))
            if not stays or (name == "textarea" and not self.is_verbatim):
                pieces = _with_attributes(name, markup, line)
            if kind == "start":
                self._open.append((name, stays))
        if name == "br" and not stays:
            return Token(Role.BREAK, pieces)
        if name in BLOCK_TAGS:
            return Token(Role.END, pieces)
        if stays or kind == "empty":
            return Token(Role.MARK if name == "wbr" else Role.WORD, pieces, "verbatim" * stays)
        return Token(Role.OPEN if kind == "start" else Role.CLOSE, pieces, name)

    def _close_implied(self, name: str) -> None:
        if name in BLOCK_TAGS and name not in ("br", "script", "style", "button", "label"):
            self._close(("p",), BLOCK_TAGS)
        for names in _SIBLINGS:
            if name in names:
                self._close(names[: 2 + (name == "tr")], BLOCK_TAGS)

    def _close(self, names: tuple[str, ...], limits: frozenset[str] | tuple[str, ...]) -> None:
        """End the innermost element of these names, unless it is outside one of the `limits`."""
        for depth in range(len(self._open) - 1, max(len(self._open) - _LOOKED_BACK, -1), -1):
            if self._open[depth][0] in names:
                del self._open[depth:]
                return
            if self._open[depth][0] in limits:
                return


def joined_words(tokens: list[Token]) -> list[Token]:
    """The tokens, with one for all of an element that stays, or for a `#tag` in parts."""
    joined = list[Token]()
    for each in tokens:
        if each.role is Role.WORD and each.text and joined and joined[-1][::2] == each[::2]:
            each = each._replace(markup=[as_it_was([*joined.pop().markup, *each.markup])])
        joined.append(each)
        if each.role is Role.CLOSE and len(joined) > 3:
            before, opening, word = joined[-4:-1]
            is_pair = opening.role is Role.OPEN and opening.text == each.text
            if (
                is_pair
                and before.text.endswith(("#", "@"))
                and re.fullmatch(r"[\w.@-]+", word.text)
            ):
                text = as_it_was(before.markup)
                if text.endswith(before.text[-1]):
                    rest = [text[-1], *opening.markup, *word.markup, *each.markup]
                    joined[-4:] = (
                        token(Role.TEXT, text[:-1], before.text[:-1]),
                        Token(Role.WORD, rest),
                    )
    return joined


def _text(markup: str) -> Iterator[Token]:
    for index, part in enumerate(_TAG_AS_TEXT.split(markup)):
        yield from [token(Role.WORD, part)] if index % 2 else text_tokens(part, decode)


def _attributes(tag: str) -> dict[str, str]:
    return {name.lower(): value.strip("\"'").lower() for name, value in _ATTRIBUTE.findall(tag)}


def _with_attributes(name: str, tag: str, line: int) -> list[Piece]:
    """A start tag, with a segment for each attribute that readers see or hear."""
    visible, given = [*_VISIBLE], _attributes(tag)
    if name == "input" and given.get("type") in _BUTTONS and "name" not in given:
        visible.append("value")
    if name == "meta" and _VISIBLE_META.fullmatch(given.get("name") or given.get("property", "")):
        visible.append("content")
    changes = []
    for found in _ATTRIBUTE.finditer(tag) if name != "link" else ():
        if found[1].lower() in visible:
            quote = found[2][0] if found[2][0] in "\"'" else ""
            value = found[2][len(quote) : len(found[2]) - len(quote)]
            pieces = segmented([*_text(value)], line, HTML)
            entry = Entry(found[2], [pieces], partial(_quoted, found[2], value, quote or '"'))
            changes.append((*found.span(2), [entry]))
    return spliced(tag, changes)


def _quoted(old: str, value: str, quote: str, texts: list[str]) -> str:
    return old if texts[0] == value else quote + texts[0].replace(quote, escape(quote)) + quote
