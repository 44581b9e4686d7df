"""The spans of a text that a translation keeps as they are, and how a network sees them.

A tag or an emoji is hidden from the network. Any other protected span takes the place of a word, so
the network sees a placeholder there: a control character, which it learns to put out in the right
place. A bare number's digits follow its placeholder in the source, since they decide the grammar.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from glotta.documents.patterns import ACCELERATOR, ARGUMENT, BY_KIND, DIGITS, PICTURES, PRINTF
from glotta.documents.tags import holds_no_prose, is_variable, partners
from glotta.text.tokenizers import normalise

PLACEHOLDERS = "\x01\x02\x03\x04\x05\x06\x07\x08"  # used in turn; no user's text keeps them
KINDS = tuple(BY_KIND)
HIDDEN_KINDS = ("tag", "emoji")
ACCELERATORS = ("_", "&", "~")

# Most texts have no span. This quicker search tells which might.
_SIGNS = re.compile(
    rf"[\d<@#{{%$&`_~\\/=+*\[\ufe0f\u20e3{PICTURES}.:(A-Z-]"
    r"(?:(?<![.:(A-Z-])|(?<=[.:])[\w/:+-]|(?<=\()\)|(?<=[a-z][A-Z])|(?<=-)(?:(?<!\w-)\w|>))"
)
_PLAIN_WORDS = r"(?:[^\W\d_][a-zß-ÿ]*+,? )++"  # passed over in one step
_DIGITS, _NOT_DIGITS = re.compile(DIGITS), re.compile(r"\D")
_NOT_UNITS = re.compile(r"[\d\s.,:/()–-]")
_ARGUMENT = re.compile(ARGUMENT)
_UNNUMBERED = re.compile(rf"(?!%\d+\$|%\(){PRINTF}|\{{(?:[:!].*)?\}}")
_SHOWN_DIGITS = 10
_OFTEN = 0.05  # of the pairs


class ProtectedSpan(NamedTuple):
    start: int
    end: int
    kind: str
    text: str

    @property
    def shown(self) -> str:
        """What a source shows of it, after its placeholder. Digits alone would call for a unit."""
        bare = self.kind == "number" and _DIGITS.fullmatch(self.text)
        return self.text[:_SHOWN_DIGITS] if bare else ""

    @property
    def identity(self) -> str:
        """Equal for a span and its counterpart, as for `€1,250.5` and `1 250,5 €`."""
        if self.kind != "number":
            return self.text
        text = self.text.replace("−", "-").replace("μ", "µ")
        return "-" * (text[0] == "-") + _NOT_DIGITS.sub("", text) + _NOT_UNITS.sub("", text)


@cache
def _spans() -> re.Pattern[str]:
    kinds = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in BY_KIND.items())
    return re.compile(rf"{_PLAIN_WORDS}|(?!\s)(?:{ACCELERATOR}|{kinds})")


def find_spans(text: str, kinds: Collection[str] = KINDS) -> list[ProtectedSpan]:
    if not kinds or not _SIGNS.search(text):
        return []
    spans = [
        ProtectedSpan(*found.span(kind), kind if kind in KINDS else "tag", found[kind])
        for found in _spans().finditer(text)
        if (kind := found.lastgroup)
    ]
    if "<" in text:
        spans = _with_whole_elements(text, spans)
    return [span for span in spans if span.kind in kinds]


def _with_whole_elements(text: str, spans: list[ProtectedSpan]) -> list[ProtectedSpan]:
    """The spans, with a placeholder for each element that holds no prose, and each `<name>`."""
    pairs, merged, index = partners([span.text for span in spans]), [], 0
    while index < len(spans):
        span = spans[index]
        if index in pairs and holds_no_prose(span.text):
            index = pairs[index]
            end = spans[index].end
            span = ProtectedSpan(span.start, end, "placeholder", text[span.start : end])
        elif index not in pairs and is_variable(span.text):
            span = span._replace(kind="placeholder")
        merged.append(span)
        index += 1
    return merged


def mask_pair(source: str, target: str, kinds: Collection[str]) -> tuple[str, str, list[str]]:
    """A normalised pair with the spans that both sides share masked, and the masked texts."""
    spans = find_spans(source, kinds)
    if not spans:
        return source, target, []
    others = find_spans(target, kinds)
    in_source, in_target, masked = [], [], list[str]()
    for span, other in zip(spans, _counterparts(spans, others), strict=True):
        if other:
            mask = (
                "" if span.kind in HIDDEN_KINDS else PLACEHOLDERS[len(masked) % len(PLACEHOLDERS)]
            )
            masked += [span.text] * len(mask)
            in_source.append((span.start, span.end, mask + span.shown))
            in_target.append((*other, mask))
    return (
        normalise(replaced(source, in_source)),
        normalise(replaced(target, sorted(in_target))),
        masked,
    )


def _counterparts(
    spans: list[ProtectedSpan], others: list[ProtectedSpan]
) -> list[tuple[int, int] | None]:
    """Where each span is among the others. In `50 %` for `50 per cent`, it is the digits alone."""
    free: dict[str, list[ProtectedSpan]] = {}
    for other in reversed(others):
        free.setdefault(other.identity, []).append(other)
    places = [free[key].pop()[:2] if free.get(key := span.identity) else None for span in spans]
    bare: dict[str, list[tuple[int, int]]] = {}
    for other in (other for left in free.values() for other in left if other.kind == "number"):
        if digits := _DIGITS.search(other.text):
            place = other.start + digits.start(), other.start + digits.end()
            bare.setdefault(_NOT_DIGITS.sub("", digits[0]), []).append(place)
    return [
        place or (bare[span.identity].pop() if bare.get(span.identity) else None)
        for span, place in zip(spans, places, strict=True)
    ]


def replaced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """A text with each stretch (start, end) replaced. The stretches are in order."""
    pieces, done = list[str](), 0
    for start, end, new in changes:
        pieces += text[done:start], new
        done = end
    return "".join(pieces) + text[done:]


def kept_kinds(pairs: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    """Every kind but those that the pairs teach to change, as by spelling numbers out."""
    kept, changed = Counter[str](), Counter[str]()
    for source, target in pairs:
        if spans := find_spans(source):
            in_target = {span.identity for span in find_spans(target)}
            for span in spans:
                (kept if span.identity in in_target else changed)[span.kind] += 1
    return tuple(kind for kind in KINDS if changed[kind] <= max(kept[kind], _OFTEN * len(pairs)))


def arguments(text: str) -> list[str]:
    """The arguments of a format string, in order."""
    return _ARGUMENT.findall(text) if "%" in text or "{" in text or "$" in text else []


def is_unnumbered(argument: str) -> bool:
    """Whether its place among the others decides which value it gets, as for `%s` and `{}`."""
    return bool(_UNNUMBERED.fullmatch(argument))
