"""Markdown as GitHub writes it. Code, addresses, front matter and the marks of blocks stay."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, pairwise

from markdown_it.token import Token as MarkdownToken

from glotta.data.declared import LINE
from glotta.data.report import place
from glotta.documents.formats.html import HTML, HtmlReader, joined_words
from glotta.documents.formats.inline import Role, Token, segmented, token, with_line_ends
from glotta.documents.formats.markdown_parser import References, parse_blocks, parse_inline
from glotta.documents.formats.pieces import (
    Dialect,
    Entry,
    Original,
    Parsed,
    Piece,
    as_it_was,
    spliced,
)
from glotta.errors import DataError

_TOML_FRONT_MATTER = re.compile(r"\+\+\+[ \t]*\r?\n.*?^\+\+\+[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_MAY_BE_MARKUP = re.compile(r"[*_~`<\[\\$&{]|^\W|^\d", re.MULTILINE)
_LONGEST_PARAGRAPH = 200_000
_PAIRS = ("em", "strong", "s")
_OTHER_ROLES = {"[^": Role.MARK, "[[": Role.WORD}


def parse(original: Original) -> Parsed:
    lines = LINE.findall(original.text.replace("\0", "\ufffd"))
    starts = [0, *accumulate(map(len, lines))]
    front_matter = _TOML_FRONT_MATTER.match(original.text)
    skipped = front_matter[0].count("\n") + 1 if front_matter else 0
    references: References = {}
    blocks = parse_blocks("\n" * skipped + "".join(lines[skipped:]), references)
    html, changes, end = HtmlReader(), [], 0
    for parent, block in zip([None, *blocks], blocks, strict=False):
        if block.type not in ("inline", "html_block") or not block.map or not block.content.strip():
            continue
        first, in_cell = block.map[0], bool(parent and parent.type in ("td_open", "th_open"))
        if in_cell:
            cell = block.content.replace("|", "\\|")
            start = starts[first] + lines[first].index(cell, max(end - starts[first], 0))
            places = [(start, start + len(cell))]
        else:
            places = [*_places(block.content, first, lines, starts)]
        start, end = places[0][0], places[-1][1]
        content = "\n".join(original.text[a:b] for a, b in places)
        if block.type == "html_block":
            pieces = html.pieces(content, first + 1, HTML._replace(accepts=_same_blocks))
        elif len(content) > _LONGEST_PARAGRAPH:
            raise DataError(
                f"{place(original.name, first + 1)}: the paragraph is longer than the limit of "
                f"{_LONGEST_PARAGRAPH:,} characters. Divide it with blank lines."
            )
        else:
            reader = _InlineReader(html.within(), references, in_cell)
            pieces = reader.pieces(content, first + 1)
        gaps = [original.text[a[1] : b[0]] for a, b in pairwise(places)]
        write = partial(_write, original.text[start:end], as_it_was(pieces), gaps)
        changes.append(
            (start, end, [Entry(original.text[start:end], [pieces], write, whole=False)])
        )
    return Parsed(spliced(original.text, changes))


def _places(
    content: str, first: int, lines: list[str], starts: list[int]
) -> Iterator[tuple[int, int]]:
    """Where in the file each line of a block's content is."""
    for number, line in enumerate(content.rstrip("\n").split("\n"), first):
        line = line if line in lines[number] else line.lstrip()  # a TAB was read as spaces
        start = starts[number] + lines[number].rstrip("\r\n").rindex(line)
        yield start, start + len(line)


def _write(old: str, content: str, gaps: list[str], texts: list[str]) -> str:
    """A block's content, with the line ends and the marks of the quotations and lists around it."""
    if texts[0] == content:
        return old
    first, *rest = texts[0].split("\n")
    return first + "".join(gap + line for gap, line in zip(gaps[: len(rest)], rest, strict=True))


class _InlineReader:
    """Reads one paragraph, heading or cell."""

    def __init__(self, html: HtmlReader, references: References, in_cell: bool) -> None:
        self._html, self._references = html, references
        self._escapes = {ord("|"): "\\|"} if in_cell else {}  # each sign as the source spells it
        self._dialect = Dialect(lambda text: text.translate(self._escapes), self._accepts)

    def pieces(self, content: str, line: int) -> list[Piece]:
        tokens = [*self._tokens(content, line)]
        return segmented(with_line_ends(joined_words(tokens)), line, self._dialect)

    def _tokens(self, content: str, line: int) -> Iterator[Token]:
        found = iter(parse_inline(content, self._references))
        for each in found:
            if each.markup == "autolink":
                _, each = next(found), next(found)
            if each.type == "html_inline":
                yield from self._html.tokens(each.content, line)
            elif each.type != "text" or each.content:
                own = self._token(each, content, line)
                yield Token(Role.WORD, own.markup, "verbatim") if self._html.is_verbatim else own

    def _token(self, found: MarkdownToken, content: str, line: int) -> Token:
        kind, (start, end) = found.type, found.meta.get("span", (0, 0))
        if kind == "text":
            return token(Role.TEXT, found.content, re.sub("[ \t]+", " ", found.content))
        if kind == "text_special":
            if len(found.content) == 1 and not found.content.isalpha():
                self._escapes[ord(found.content)] = found.markup
            return token(Role.TEXT, found.markup, found.content.replace("\n", " "))
        if kind == "softbreak":
            return token(Role.WRAP, content[start:end])
        if kind == "hardbreak":
            return token(Role.BREAK, "  " * (content[start] == "\n") + content[start:end])
        if found.tag in _PAIRS:
            return token(Role.OPEN if found.nesting > 0 else Role.CLOSE, found.markup, found.markup)
        if kind == "link_open":
            return token(Role.OPEN, "[", "[")
        if "label" in found.meta and kind in ("link_close", "image"):
            label = content[slice(*found.meta["label"])]
            rest = content[found.meta["label"][1] : end]
            if rest in ("]", "][]"):  # its text was also the name of its reference
                rest = f"][{' '.join(label.split())}]"
            if kind == "link_close":
                return token(Role.CLOSE, rest, "[")
            if self._html.is_verbatim:
                return token(Role.WORD, content[start:end])
            return Token(Role.WORD, ["![", *self.pieces(label, line), rest])
        if kind == "other_syntax":
            return token(_OTHER_ROLES.get(found.content[:2], Role.END), found.content)
        return token(Role.MARK if kind == "footnote_ref" else Role.WORD, content[start:end])

    def _accepts(self, old: str, new: str) -> bool:
        if not _MAY_BE_MARKUP.search(old) and not _MAY_BE_MARKUP.search(new):
            return not new.endswith(" #")
        if any(new.count(sign) > old.count(sign) for sign in "_~`"):
            return False
        return self._structure(old) == self._structure(new) and _same_blocks(old, new)

    def _structure(self, markup: str) -> Counter[str]:
        return Counter(
            f"{each.type} {each.attrs} {'' if each.type == 'image' else each.content}"
            for each in parse_inline(markup, self._references)
            if each.type not in ("text", "text_special", "softbreak")
        )


def _same_blocks(old: str, new: str) -> bool:
    if not re.search(r"^[ \t]*+[\W\d_]", f"{old}\n{new}", re.MULTILINE):
        return True
    before, after = ([block.type for block in parse_blocks(text, {})] for text in (old, new))
    return before == after
