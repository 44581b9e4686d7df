"""XLIFF 1.2 and 2. A new target is marked for review, and every other byte stays as it is."""

import re
from collections.abc import Iterator
from functools import partial
from html import escape
from itertools import groupby

from glotta.data.xliff import XliffSegment, marks, xliff_segments
from glotta.data.xml import Element
from glotta.documents.formats.inline import Role, Token, message_tokens, segmented, token
from glotta.documents.formats.languages import new_target, notes_on
from glotta.documents.formats.pieces import Dialect, Entry, Original, Parsed, Piece

Change = tuple[int, int, list[Piece]]  # a stretch of bytes, and what takes its place

_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_TAG_NAME = re.compile(r"<([^\s/>]+)")
_ATTRIBUTE = re.compile(r"""\s([^\s=]++)\s*=\s*(?:"[^"]*+"|'[^']*+')""")
_CODE_ID = re.compile(r"""<[^<>]*?\s(?:id|startRef)=["']([^"']*)""")
_AROUND_TEXT = ("g", "pc", "mrk")
_OPENING, _CLOSING = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_FOR_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_FOR_REVIEW_2 = {"state": "translated", "subState": "glotta:needs-review"}


def _escape(text: str) -> str:
    return escape(text, quote=False).replace("\r", "&#13;")


def _keeps_fixed_order(old: str, new: str) -> bool:
    return "canReorder=" not in old or _CODE_ID.findall(old) == _CODE_ID.findall(new)


_XLIFF = Dialect(_escape, _keeps_fixed_order, message=True)


def parse(original: Original) -> Parsed:
    file = _XliffFile(original.text.encode(errors="surrogatepass"))
    every = [each for each in xliff_segments([original.text], original.name) if not each.is_locked]
    done = [each for each in every if each.is_translated]
    if all(each.is_copy and not each.state for each in done):  # as some tools start a file
        done = []
    finished = {each.source for each in done}
    parsed, changes = Parsed([], kept=len(done)), list[Change]()
    for each in done:
        if each.target and not each.needs_review:
            sides = each.source, each.target
            if all(isinstance(child, str) for side in sides for child in side.children):
                parsed.memory[each.source.text()] = each.target.text()
            else:  # its codes are its own, so it serves no other segment
                parsed.memory[file.markup(each.source)] = file.markup(each.target)
    for scope, group in groupby(every, _scope):
        own = list(group)
        waiting = [
            each for each in own if each.source not in finished and each.source.text().strip()
        ]
        if not waiting:
            continue
        source, target = own[0].languages
        if language := new_target(original, source, target, sum(s.source in finished for s in own)):
            attribute = "trgLang" if scope.name == "xliff" else "target-language"
            changes.append(file.with_attributes(scope, {attribute: language}))
            parsed.notes = parsed.notes or notes_on(target, language)
        for _, unit in groupby(waiting, lambda each: each.holder):
            changes.append(file.entry(list(unit), language))
    parsed.pieces = file.spliced(0, len(file.content), sorted(changes, key=lambda c: c[0]))
    return parsed


def _scope(segment: XliffSegment) -> Element:
    """The element that names a segment's languages."""
    *_, root = ancestry = list(segment.holder.ancestry())
    files = (each for each in ancestry if each.name == "file")
    return root if segment.holder.name == "segment" else next(files, root)


class _XliffFile:
    def __init__(self, content: bytes) -> None:
        self.content = content

    def entry(self, waiting: list[XliffSegment], language: str | None) -> Change:
        """What replaces a unit, or a segment of version 2, when its sources are translated."""
        holder = waiting[0].holder
        messages = [
            segmented([*self._tokens(each.source)], each.source.line, _XLIFF, loose=Role.MARK)
            for each in waiting
        ]
        start, end = holder.start, self._end(holder)
        write = partial(self._write, waiting, language)
        return start, end, [Entry(self._text(start, end), messages, write)]

    def _write(self, waiting: list[XliffSegment], language: str | None, texts: list[str]) -> str:
        holder, source = waiting[0].holder, waiting[0].source
        target, is_second = holder.first("target"), holder.name == "segment"
        whole = holder.first("seg-source") or source  # the element that a target follows
        if source.name == "source":
            content = texts[0]
        else:
            in_place = target and all(each.target for each in waiting)
            content = self._with_marks(target if target and in_place else whole, waiting, texts)
        attributes = {} if is_second else dict(_FOR_REVIEW_1)
        changes = [self.with_attributes(holder, _FOR_REVIEW_2)] if is_second else []
        if holder.attributes.get("approved") == "yes":
            changes.append(self.with_attributes(holder, {"approved": "no"}))
        if target:
            attributes |= (
                {"xml:lang": language} if language and "xml:lang" in target.attributes else {}
            )
            tag, start, end = self._start_tag(target), target.start, self._end(target)
        else:
            spacing = whole.attributes.get("xml:space")
            attributes |= {"xml:space": spacing} if spacing else {}
            prefix = _name(self._start_tag(whole)).removesuffix(whole.name)
            line_start = self.content[max(whole.start - 200, 0) : whole.start]
            indent = line_start[len(line_start.rstrip()) :].decode()
            tag, start, end = f"{indent}<{prefix}target>", self._end(whole), self._end(whole)
        changes.append((start, end, [_filled(_with(tag, attributes), content)]))
        return "".join(map(str, self.spliced(holder.start, self._end(holder), changes)))

    def _with_marks(self, model: Element, waiting: list[XliffSegment], texts: list[str]) -> str:
        """The content of a target or of a `<seg-source>`, with these segments translated."""
        new = {
            each.source.attributes.get("mid"): text
            for each, text in zip(waiting, texts, strict=True)
        }
        old = marks(model.parent and model.parent.first("target"))
        changes: list[Change] = []
        for key, mark in marks(model).items():
            if key in new:
                markup = _filled(self._start_tag(mark), new[key])
            else:
                markup = self.markup(old.get(key, mark))
            changes.append((mark.start, self._end(mark), [markup]))
        return "".join(map(str, self.spliced(self._inside(model), model.stop, changes)))

    def _tokens(self, element: Element) -> Iterator[Token]:
        for child in element.children:
            if isinstance(child, str):
                yield from message_tokens(child, _escape)
                continue
            attributes, markup = child.attributes, self.markup(child)
            locked = attributes.get("translate") == "no" or attributes.get("mtype") == "protected"
            key = attributes.get("rid") or attributes.get("startRef") or attributes.get("id", "")
            if child.name in _AROUND_TEXT and child.children and not locked:
                yield token(Role.OPEN, self._start_tag(child), f"at {child.start}")
                yield from self._tokens(child)
                yield token(
                    Role.CLOSE, self._text(child.stop, self._end(child)), f"at {child.start}"
                )
            elif child.name in _OPENING + _CLOSING:
                yield token(Role.OPEN if child.name in _OPENING else Role.CLOSE, markup, key)
            else:
                silent = child.name in ("it", "cp", *_AROUND_TEXT) and not locked
                yield token(Role.MARK if silent else Role.WORD, markup)

    def with_attributes(self, element: Element, attributes: dict[str, str]) -> Change:
        return element.start, self._inside(element), [_with(self._start_tag(element), attributes)]

    def spliced(self, start: int, end: int, changes: list[Change]) -> list[Piece]:
        pieces = list[Piece]()
        for first, stop, new in changes:
            pieces += self._text(start, first), *new
            start = stop
        return [*pieces, self._text(start, end)]

    def markup(self, element: Element) -> str:
        return self._text(element.start, self._end(element))

    def _text(self, start: int, end: int) -> str:
        return self.content[start:end].decode()

    def _tag_end(self, start: int) -> int:
        found = _TAG.match(self.content, start)
        return found.end() if found else start

    def _inside(self, element: Element) -> int:
        return self._tag_end(element.start)

    def _start_tag(self, element: Element) -> str:
        return self._text(element.start, self._inside(element))

    def _end(self, element: Element) -> int:
        inside = self._inside(element)
        return inside if self.content.endswith(b"/>", 0, inside) else self._tag_end(element.stop)


def _name(tag: str) -> str:
    return _TAG_NAME.findall(tag)[0]  # type: ignore[no-any-return]


def _filled(tag: str, content: str) -> str:
    return f"{tag.removesuffix('>').removesuffix('/')}>{content}</{_name(tag)}>"


def _with(tag: str, attributes: dict[str, str]) -> str:
    """A start tag with these attributes set."""
    left = {name: f' {name}="{escape(value)}"' for name, value in attributes.items()}
    tag = _ATTRIBUTE.sub(lambda found: left.pop(found[1], found[0]), tag)
    end = len(tag) - 1 - tag.endswith("/>")
    return tag[:end].rstrip() + "".join(left.values()) + tag[end:] if left else tag
