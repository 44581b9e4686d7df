"""Users' own terms: finding them in a source, and showing them to a network."""

from collections.abc import Iterable

TERM, HINT, HINT_END = "\x11", "\x12", "\x13"  # `visible` takes them out of users' text


def hinted(text: str, terms: Iterable[tuple[int, int, str]]) -> str:
    """A source with each stretch (start, end) marked, and followed by its translation."""
    pieces, done = list[str](), 0
    for start, end, translation in terms:
        pieces += (
            text[done:start].rstrip(),
            f"{TERM} {text[start:end]}{HINT} {translation}{HINT_END}",
        )
        done = end
    return "".join(pieces) + text[done:]
