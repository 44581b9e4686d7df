"""Whether a translation may stand in for its source in a file."""

import re
from collections import Counter
from collections.abc import Iterator

from glotta.documents.icu import branches
from glotta.documents.protect import arguments, find_spans, is_unnumbered, replaced
from glotta.documents.tags import partners

_NOT_DIGITS = re.compile(r"\D+")
_MINUS = re.compile(r"[-−–](?=\d)(?<![^\s(].)")
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SYNTAX = "{}<>[]*\\"  # a network has no reason to add one of these, or to lose one


def fault(source: str, translation: str) -> str | None:
    """What is wrong with a translation, if anything."""
    if source.strip() and not translation.strip():
        return "no whole translation was found"
    if _layout(source) != _layout(translation):
        return "its line breaks or control characters changed"
    if problem := syntax_fault(source, translation):
        return problem
    if any(source.count(sign) != translation.count(sign) for sign in _SYNTAX):
        return "its markup changed"
    if "<" in source and Counter(_tags(source)) != Counter(_tags(translation)):
        return "its tags changed"
    if _digits(source) != _digits(translation) or not _keeps(source, translation, "number"):
        return "its numbers changed"
    if not _keeps(source, translation, "address"):
        return "an address changed"
    return None


def syntax_fault(source: str, translation: str) -> str | None:
    """What would make a program fail as it fills in the translation's arguments, if anything."""
    if _arguments(source) != _arguments(translation):
        return "its placeholders changed"
    if _unnumbered(source) != _unnumbered(translation):
        return "its unnumbered placeholders changed places"
    return None


def _layout(text: str) -> tuple[object, ...]:
    return text.count("\n"), text[:1] == "\n", text[-1:] == "\n", _CONTROLS.findall(text)


def _arguments(text: str) -> list[str]:
    """In no particular order. One with branches gives its syntax, and the arguments of each."""
    found = []
    for argument in arguments(text):
        own = [(start, end, argument[start:end]) for start, end, _ in branches(argument)]
        summaries = [(a, b, f"{_arguments(branch)}{branch.count('#')}") for a, b, branch in own]
        found.append(replaced(argument, summaries))
    return sorted(found)


def _unnumbered(text: str) -> list[str]:
    return [*filter(is_unnumbered, arguments(text))]


def _tags(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each tag, with the opening tag of the pair around it and whether it opens any content."""
    tags = [span for span in find_spans(text, ["tag"]) if span.text[0] == "<"]
    pairs, around = partners([tag.text for tag in tags]), list[int]()
    for index, tag in enumerate(tags):
        filled = index in pairs and bool(text[tag.end : tags[pairs[index]].start].strip())
        outer = tags[around[-1]].text if around and not tag.text.endswith("/>") else ""
        yield tag.text, outer, filled
        if index in pairs:
            around.append(index)
        elif around and pairs[around[-1]] == index:
            around.pop()


def _digits(text: str) -> tuple[list[str], int]:
    return sorted(_NOT_DIGITS.sub("", text)), len(_MINUS.findall(text))


def _keeps(source: str, translation: str, kind: str) -> bool:
    """Whether each span of a kind is there as it was, or as the other language writes it."""
    spans = find_spans(source, [kind])
    counts = Counter(span.text for span in spans)
    if all(translation.count(text) >= count for text, count in counts.items()):
        return True
    others = find_spans(translation, [kind])
    return Counter(span.identity for span in spans) <= Counter(span.identity for span in others)
