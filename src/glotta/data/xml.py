"""XML as a stream of elements, each with its place. Nothing outside the file is ever loaded."""

from collections.abc import Collection, Iterable, Iterator
from typing import NoReturn
from xml.parsers import expat

from glotta.data.report import place
from glotta.errors import DataError

_LONGEST_ENTITY = 100  # characters of plain text
_DEEPEST = 200


class Element:
    """`start` and `stop` are where its start tag and end tag begin, in bytes of UTF-8.

    `name` is without the root's prefix. An element around the wanted ones keeps no children.
    """

    __slots__ = ("attributes", "children", "line", "name", "parent", "start", "stop")

    def __init__(
        self, name: str, attributes: dict[str, str], parent: Element | None, line: int, start: int
    ) -> None:
        self.name, self.attributes, self.parent = name, attributes, parent
        self.line, self.start, self.stop = line, start, start
        self.children: list[Element | str] = []

    def all(self, name: str) -> list[Element]:
        return [each for each in self.children if isinstance(each, Element) and each.name == name]

    def first(self, name: str) -> Element | None:
        return next(iter(self.all(name)), None)

    def ancestry(self) -> Iterator[Element]:
        """Itself, and the elements around it from the inside out."""
        element: Element | None = self
        while element:
            yield element
            element = element.parent

    def inherited(self, attribute: str) -> str | None:
        values = (each.attributes.get(attribute) for each in self.ancestry())
        return next(filter(None, values), None)

    def text(self) -> str:
        return "".join(each if isinstance(each, str) else each.text() for each in self.children)


def elements(
    texts: Iterable[str], name: str, root: str, wanted: Collection[str]
) -> Iterator[Element]:
    """Each element of a wanted name, whole, as soon as it ends."""
    reader = _XmlReader(name, root, wanted)
    for text in texts:
        yield from reader.feed(text, final=False)
    yield from reader.feed("", final=True)


class _XmlReader:
    def __init__(self, name: str, root: str, wanted: Collection[str]) -> None:
        self._name, self._root, self._wanted = name, root, wanted
        self._prefix = ""
        self._open: Element | None = None
        self._unit: Element | None = None  # the wanted element that is open
        self._depth = 0
        self._done: list[Element] = []
        parser = self._parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = self._entity
        parser.SkippedEntityHandler = lambda entity, _: self._refuse(
            f"the entity &{entity[:30]}; is not defined in the file. Write out its text"
        )

    def feed(self, text: str, final: bool) -> list[Element]:
        try:
            self._parser.Parse(text.encode(errors="surrogatepass"), final)
        except expat.ExpatError as error:
            raise DataError(
                f"{place(self._name, error.lineno)}: this is not well-formed XML "
                f"({expat.ErrorString(error.code)}). Mend it, or export it again."
            ) from None
        done, self._done = self._done, []
        return done

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        parser, parent = self._parser, self._open
        if parent is None:
            self._prefix = tag.removesuffix(self._root)
            if tag.rpartition(":")[2] != self._root:
                self._refuse(f"this is not {self._root.upper()}: it starts with <{tag[:30]}>")
        self._depth += 1
        if self._depth > _DEEPEST:
            self._refuse(f"elements are nested more than {_DEEPEST} deep")
        tag = tag.removeprefix(self._prefix)
        self._open = Element(
            tag, attributes, parent, parser.CurrentLineNumber, parser.CurrentByteIndex
        )
        if self._unit and parent:
            parent.children.append(self._open)
        elif tag in self._wanted:
            self._unit = self._open

    def _end(self, _: str) -> None:
        self._depth -= 1
        if element := self._open:
            element.stop, self._open = self._parser.CurrentByteIndex, element.parent
            if element is self._unit:
                self._done.append(element)
                self._unit = None

    def _text(self, text: str) -> None:
        if self._unit and self._open:
            children = self._open.children
            if children and isinstance(children[-1], str):
                children[-1] += text
            else:
                children.append(text)

    def _entity(self, entity: str, _: bool, value: str | None, *__: str | None) -> None:
        if value is None or len(value) > _LONGEST_ENTITY or "&" in value or "<" in value:
            self._refuse(
                f"the entity {entity[:30]} refers to another file or entity, holds markup, or is "
                f"longer than {_LONGEST_ENTITY} characters. Write out its text"
            )

    def _refuse(self, problem: str) -> NoReturn:
        raise DataError(f"{place(self._name, self._parser.CurrentLineNumber)}: {problem}.")
