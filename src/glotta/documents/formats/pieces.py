"""A file as a list of pieces: text that stays as it is, and segments to translate."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from glotta.documents.check import fault, syntax_fault
from glotta.documents.icu import with_safe_apostrophes
from glotta.documents.memory import key_of_source
from glotta.documents.wrapping import Wrap, rewrapped

# An inline code as a translator sees it: a pair of tags, a tag alone, or a placeholder.
CODE = re.compile(r"(</?g\d+/?>|\{g\d+\})")

type Piece = str | Segment | Entry


class Original(NamedTuple):
    """A file's text, what messages call it, and the translator's languages if they are known."""

    text: str
    name: str
    format: str
    languages: tuple[str, str] | None
    of_sentences: bool = True  # false if the translator takes each line as one word


class Dialect(NamedTuple):
    """How a format writes a segment.

    `escape` makes markup of plain text. `accepts` is given the segment's markup as it was and as
    it would be. A program fills in the arguments of a `message`, so there `%` and `$` are syntax.
    """

    escape: Callable[[str], str] = str
    accepts: Callable[[str, str], bool] | None = None
    message: bool = False


@dataclass(eq=False)
class Segment:
    """A paragraph, a message or a cue: `source` has a short name for each of its inline `codes`."""

    source: str
    line: int
    original: list[Piece]
    dialect: Dialect | None  # None for a plain line, which has nothing to break
    codes: dict[str, list[Piece]] = field(default_factory=dict)
    wraps: list[Wrap] = field(default_factory=list)
    translation: list[Piece] | None = None

    def recall(self, own: Mapping[str, str], given: Mapping[str, str]) -> bool:
        """Take a person's translation of the whole message, if it has the same arguments.

        The catalogue's `own` translations come before those that the user has `given`.
        """
        source = self.source
        if not (own or given) or self.codes or not (self.dialect and self.dialect.message):
            return False
        known = own.get(source) or own.get(as_it_was(self.original))
        known = (known or given.get(key_of_source(source), "")).strip()
        if known and not syntax_fault(source, known):
            before, _, after = source.partition(source.strip())
            self.translation = [self.dialect.escape(before + known + after)]
        return self.translation is not None

    def offer(self, translation: str) -> str | None:
        """Take a translation if it is sound, or else say what is wrong with it."""
        if translation == self.source or self.dialect is None:
            self.translation = self.original if translation == self.source else [translation]
            return None
        source, (escape, accepts, message) = self.source, self.dialect
        if message and "{" in source:
            translation = with_safe_apostrophes(translation)
        if problem := fault(source, translation):
            return problem
        if message and any(source.count(sign) != translation.count(sign) for sign in "%$"):
            return "its placeholders changed"
        stretches = rewrapped(translation, self.wraps)
        if stretches is None:
            return "it is too short for its lines"
        pieces: list[Piece] = []
        for stretch, wrap in stretches:
            for part in CODE.split(stretch):
                pieces += self.codes.get(part) or [escape(part)]
            pieces.append(wrap)
        if accepts and not accepts(as_it_was(self.original), as_it_was(pieces)):
            return "its markup would be read differently"
        self.translation = pieces
        return None


@dataclass(eq=False)
class Entry:
    """A part of a file that `write` makes from its messages: if `whole`, only once all are done."""

    original: str
    messages: Sequence[list[Piece]]
    write: Callable[[list[str]], str]
    whole: bool = True


@dataclass
class Parsed:
    """`memory` holds a catalogue's own translations, and `kept` counts them."""

    pieces: list[Piece]
    memory: dict[str, str] = field(default_factory=dict)
    kept: int = 0
    notes: list[str] = field(default_factory=list)


def segments(pieces: Iterable[Piece]) -> Iterator[Segment]:
    """All that there are, with those inside a code, such as the description of an image."""
    for piece in pieces:
        if isinstance(piece, Segment):
            yield piece
            yield from segments(piece.original)
        elif isinstance(piece, Entry):
            for message in piece.messages:
                yield from segments(message)


def written(pieces: Iterable[Piece]) -> str:
    """The text, with the translations that there are."""
    return "".join(piece if isinstance(piece, str) else _written(piece) for piece in pieces)


def _written(piece: Segment | Entry) -> str:
    if isinstance(piece, Segment):
        return written(piece.original if piece.translation is None else piece.translation)
    if not piece.whole or all(segment.translation is not None for segment in segments([piece])):
        return piece.write([*map(written, piece.messages)])
    return piece.original


def as_it_was(pieces: Iterable[Piece]) -> str:
    return "".join(
        piece if isinstance(piece, str) else as_it_was(piece.original) for piece in pieces
    )


def spliced(text: str, changes: Iterable[tuple[int, int, Iterable[Piece]]]) -> list[Piece]:
    """A text with pieces in the place of each stretch (start, end). The stretches are in order."""
    pieces, done = list[Piece](), 0
    for start, end, new in changes:
        pieces += text[done:start], *new
        done = end
    return [*pieces, text[done:]]
