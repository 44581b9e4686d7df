"""Where XLIFF 1.2 and 2 keep a segment's source, its target and its state."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from glotta.data.xml import Element, elements

_UNFINISHED = ("new", "needs-translation", "initial")


class XliffSegment(NamedTuple):
    """`holder` is the `<segment>` of version 2, or the `<trans-unit>` of version 1."""

    holder: Element
    source: Element
    target: Element | None

    @property
    def languages(self) -> tuple[str, str]:
        """As the file names them, or empty."""
        find = self.holder.inherited
        source = find("srcLang") or find("source-language")
        return source or "", find("trgLang") or find("target-language") or ""

    @property
    def is_locked(self) -> bool:
        return self.source.inherited("translate") == "no"

    @property
    def state(self) -> str:
        return (self.target or self.holder).inherited("state") or ""

    @property
    def is_copy(self) -> bool:
        return self.target is not None and self.target.text() == self.source.text()

    @property
    def is_translated(self) -> bool:
        """Many tools fill a target that waits for its translation with a copy of the source."""
        if self.target is None or not self.target.text().strip():
            return False
        return self.state not in _UNFINISHED or not self.is_copy

    @property
    def needs_review(self) -> bool:
        unsure = self.state in _UNFINISHED or self.state.startswith("needs-")
        return unsure or self.holder.attributes.get("subState", "").startswith("glotta:")


def xliff_segments(texts: Iterable[str], name: str) -> Iterator[XliffSegment]:
    """In version 1, a unit's `<seg-source>` may mark several segments within it."""
    for unit in elements(texts, name, "xliff", ("trans-unit", "unit")):
        for holder in unit.all("segment") if unit.name == "unit" else [unit]:
            source, target = holder.first("source"), holder.first("target")
            marked, translated = marks(holder.first("seg-source")), marks(target)
            if marked and (translated or not (target and target.text().strip())):
                for key, mark in marked.items():
                    yield XliffSegment(holder, mark, translated.get(key))
            elif source:
                yield XliffSegment(holder, source, target)


def marks(element: Element | None) -> dict[str, Element]:
    """The segments that are marked within an element, by their ids."""
    found: dict[str, Element] = {}
    for child in element.children if element else ():
        if isinstance(child, Element):
            if child.name == "mrk" and child.attributes.get("mtype") == "seg":
                found[child.attributes.get("mid", str(len(found)))] = child
            else:
                found |= marks(child)
    return found
