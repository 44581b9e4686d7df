"""From a run of text and inline markup to segments. Every format comes through here."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import cycle, pairwise
from typing import NamedTuple

from glotta.documents.formats.pieces import CODE, Dialect, Piece, Segment, as_it_was
from glotta.documents.wrapping import breaks_in_sentences, wraps_at

_LETTER = re.compile(r"[^\W\d_]")
_EDGE_OR_WRAP = re.compile(r"(\A[ \t\r\n]++|(?<![ \t])(?:[ \t]*+[\r\n][ \t\r\n]*+|[ \t]++\Z))")
_NOT_TEXT = re.compile(rf"{CODE.pattern}|(\x1b\[[\d;]*+[A-Za-z]|[\0-\x08\x0b\x0c\x0e-\x1f])")
_LINKS = ("a", "[")  # the names of their pairs in HTML and Markdown
MESSAGE = Dialect(message=True)


class Role(Enum):
    TEXT = auto()
    OPEN = auto()  # with the next CLOSE of its name, a pair around words
    CLOSE = auto()
    WORD = auto()  # markup that stands for a word, such as code
    MARK = auto()  # markup that the sentence does not need, such as a footnote's number
    WRAP = auto()  # a line break that reads as a space
    BREAK = auto()  # one that must stay, though the sentence goes on
    END = auto()  # markup that ends a sentence


class Token(NamedTuple):
    """`text` is what TEXT reads as, or the name that pairs OPEN and CLOSE."""

    role: Role
    markup: Sequence[Piece]
    text: str = ""


def token(role: Role, markup: str, text: str = "") -> Token:
    return Token(role, [markup], text)


def text_tokens(markup: str, decode: Callable[[str], str] = str) -> Iterator[Token]:
    """Text in which any white space reads as one space."""
    for index, part in enumerate(_EDGE_OR_WRAP.split(markup)):
        if index % 2 and part.strip(" \t"):
            yield token(Role.WRAP, part)
        elif part:
            yield token(Role.TEXT, part, re.sub("[ \t\r\n]+", " ", decode(part)))


def message_tokens(text: str, encode: Callable[[str], str] = str) -> Iterator[Token]:
    """Text whose white space counts, but for the breaks of a paragraph that was wrapped."""
    done = 0
    for found in breaks_in_sentences(text):
        yield token(Role.TEXT, encode(text[done : found.start()]), text[done : found.start()])
        yield token(Role.WRAP, encode(found[0]))
        done = found.end()
    yield token(Role.TEXT, encode(text[done:]), text[done:])


def message(text: str, line: int) -> list[Piece]:
    return segmented([*message_tokens(text)], line, MESSAGE)


def with_line_ends(tokens: list[Token]) -> list[Token]:
    """The tokens, with END for each BREAK but those that lie in the middle of a sentence."""
    texts = {Role.BREAK: "\0", Role.WRAP: " ", Role.WORD: "X", Role.END: "."}
    reading = "".join(
        each.text.replace("\0", "") if each.role is Role.TEXT else texts.get(each.role, "")
        for each in tokens
    )
    lines = [line.strip() for line in reading.split("\0")]
    goes_on = (a[-1:] not in ".!?:…" and b[:1].islower() for a, b in pairwise(lines))
    return [
        each._replace(role=Role.END) if each.role is Role.BREAK and not next(goes_on) else each
        for each in tokens
    ]


def segmented(
    tokens: list[Token], line: int, dialect: Dialect, loose: Role = Role.END
) -> list[Piece]:
    """The tokens as pieces. A tag whose partner is not in its sentence takes the role `loose`."""
    tokens = [part for each in tokens for part in _without_codes(each, dialect)]
    pairs = _pairs(tokens)
    pieces, start = list[Piece](), 0
    for index, each in enumerate([*tokens, token(Role.END, "")]):
        if each.role in (Role.OPEN, Role.CLOSE) and index not in pairs:
            tokens[index] = each = each._replace(role=loose)
        if each.role is Role.END:
            pieces += _run(tokens, range(start, index), pairs, line, dialect)
            pieces += each.markup
            line += sum(as_it_was(each.markup).count("\n") for each in tokens[start : index + 1])
            start = index + 1
    return pieces


def _without_codes(given: Token, dialect: Dialect) -> list[Token]:
    """A token, in parts if it has controls, or text that would be taken for the name of a code."""
    parts = _NOT_TEXT.split(given.text) if given.role is Role.TEXT else []
    if len(parts) < 2:
        return [given]
    roles = cycle((Role.TEXT, Role.WORD, Role.MARK))
    markups = _NOT_TEXT.split(as_it_was(given.markup))
    if len(markups) != len(parts):  # it was spelt with escapes
        markups = [dialect.escape(part or "") for part in parts]
    return [token(*each) for each in zip(roles, markups, parts, strict=False) if each[1]]


def _pairs(tokens: list[Token]) -> dict[int, int]:
    """From each tag of a properly nested pair to the other."""
    pairs, unclosed = {}, list[int]()
    for index, each in enumerate(tokens):
        if each.role is Role.OPEN:
            unclosed.append(index)
        elif each.role is Role.CLOSE and unclosed and tokens[unclosed[-1]].text == each.text:
            pairs[index] = opening = unclosed.pop()
            pairs[opening] = index
        elif each.role in (Role.CLOSE, Role.END):
            unclosed.clear()
    return pairs


def _run(
    tokens: list[Token], run: range, pairs: dict[int, int], line: int, dialect: Dialect
) -> list[Piece]:
    """A segment, if there are words, between the spaces and markup that need no translator."""

    def markup(start: int, stop: int) -> list[Piece]:
        return [piece for each in tokens[start:stop] for piece in each.markup]

    words = [0]  # for each place in the run, the count of tokens with words before it
    for each in tokens[run.start : run.stop]:
        words.append(words[-1] + (each.role is Role.TEXT and bool(_LETTER.search(each.text))))
    if not words[-1]:
        return markup(run.start, run.stop)
    start, stop = _trimmed(tokens, run, pairs)
    if links := _only_links(tokens, range(start, stop), pairs):
        edges = [run.start, *(edge for at in links for edge in (at, pairs[at] + 1)), run.stop]
        return [
            p for a, b in pairwise(edges) for p in _run(tokens, range(a, b), pairs, line, dialect)
        ]
    source, codes, breaks = list[str](), dict[str, list[Piece]](), list[tuple[int, str, bool]]()
    index, length = start, 0
    while index < stop:
        role, end = tokens[index].role, index + 1
        if role is Role.OPEN and words[pairs[index] - run.start] == words[index - run.start]:
            end = pairs[index] + 1
            empty = not any(each.role in (Role.TEXT, Role.WORD) for each in tokens[index:end])
            role = Role.MARK if empty else Role.WORD
        if role is Role.TEXT:
            shown = tokens[index].text
        elif role in (Role.WRAP, Role.BREAK):
            while end < stop and (tokens[end].role is Role.WRAP or tokens[end].text == " "):
                end += 1
            shown = "" if source[-1].endswith(" ") else " "
            place = length - 1 + len(shown)
            breaks.append((place, as_it_was(markup(index, end)), role is Role.BREAK))
        else:
            shown = _shown(role, index - start, pairs.get(index, index) - start)
            codes[shown] = markup(index, end)
        source.append(shown)
        index, length = end, length + len(shown)
    text, before = "".join(source), markup(run.start, start)
    line += as_it_was(before).count("\n")
    segment = Segment(text, line, markup(start, stop), dialect, codes, wraps_at(text, breaks))
    return [*before, segment, *markup(stop, run.stop)]


def _only_links(tokens: list[Token], run: range, pairs: dict[int, int]) -> list[int]:
    """Where each link starts, if there are several with no words between, as in a menu."""
    starts, index = [], run.start
    while index < run.stop:
        each = tokens[index]
        if each.role is Role.OPEN and each.text in _LINKS:
            starts.append(index)
            index = pairs[index]
        elif each.role is Role.OPEN or (each.role is Role.TEXT and _LETTER.search(each.text)):
            return []
        index += 1
    return starts if len(starts) > 1 else []


def _shown(role: Role, number: int, partner: int) -> str:
    shown = {Role.OPEN: f"<g{number}>", Role.CLOSE: f"</g{partner}>", Role.MARK: f"<g{number}/>"}
    return shown.get(role, f"{{g{number}}}")


def _trimmed(tokens: list[Token], run: range, pairs: dict[int, int]) -> tuple[int, int]:
    def is_idle(each: Token) -> bool:
        blank = each.role is Role.TEXT and not each.text.strip()
        return blank or each.role in (Role.MARK, Role.WRAP, Role.BREAK)

    start, stop = run.start, run.stop
    while True:
        if is_idle(tokens[start]):
            start += 1
        elif is_idle(tokens[stop - 1]):
            stop -= 1
        elif pairs.get(start) == stop - 1:
            start, stop = start + 1, stop - 1
        else:
            return start, stop
