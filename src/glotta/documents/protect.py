"""The parts of a text that a translation keeps as they are, and how a network sees them.

A tag or an emoji is a mark, which the network does not see at all. Any other part takes the place
of a word, so the network sees a slot there: a control character, which it learns to put out in
the right place. A number's digits follow its slot in the source, since they decide the grammar.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from glotta.text.tokenizers import normalise

PLACEHOLDERS = (
    "\x01\x02\x03\x04\x05\x06\x07\x08"  # used in turn; `visible` takes them out of users' text
)
MARK_KINDS = ("tag", "emoji")

_PICTURES = "\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_URL_REST = r"""(?:[^\s<>"()«»“”]|\([^\s<>"()]*+\))*(?<![.,;:!?'’\]…。，])"""
_DOMAINS = "com|org|net|edu|gov|int|info|io|dev|app|eu|uk|fr|de|ca|ch"
_PATTERNS = {
    "tag": (
        r"<(?:script|style)\b(?:[^<]|<(?!/?(?:script|style)))*+</(?:script|style)>|<![^<>]*+>"
        r"|</?(?:[A-Za-z][\w:.-]*+(?:\s[^<>]*+)?|\d++)/?>"
    ),
    "emoji": (
        f"[0-9#*]\ufe0f?\u20e3|(?:[{_PICTURES}]|[\xa9\xae\u2000-\u33ff]\ufe0f)"
        f"[{_PICTURES}\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]*+"
    ),
    "address": (
        rf"(?:(?<![A-Za-z])(?:[A-Za-z]{{2,10}}://|mailto:|www\.)){_URL_REST}"
        r"|(?<![\w.+-])(?:[\w.+-]++@[\w-]++(?:\.[\w-]++)++"
        rf"|(?:[\w-]++\.){{1,5}}(?:{_DOMAINS})\b(?:/{_URL_REST})?|[@#][^\W\d]\w++)"
    ),
    "placeholder": (
        r"[$%#]?\{(?:[^{}\n]|\{[^{}\n]{0,200}+\}){0,200}+\}|\$[A-Z_]{3,}+\b|`[^`\n]{1,200}+`"
        r"|(?<![\d%])%(?:\d+\$|\(\w+\))?[-+#]?\d*(?:\.\d+)?l{0,2}(?:[sdifugx]\b|@)|&#?\w{2,8};"
        r"|<code>[^<]*+</code>"
    ),
    "number": r"\d{1,3}(?:[ \xa0\u202f]\d{3}){1,6}+(?!\d)(?:[.,]\d++)?|\d++(?:[.,:/-]\d++)*+",
}
KINDS = tuple(_PATTERNS)
_PARTS = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_NUMBERS = re.compile(f"(?P<number>{_PATTERNS['number']})")
# Few texts have any part, and fewer any but numbers. These quicker searches tell which might.
_SIGNS, _OTHER_SIGNS = (
    re.compile(rf"[{digits}<@#{{%$&`.:\ufe0f\u20e3{_PICTURES}](?:(?<![.:])|[a-z/])")
    for digits in (r"\d", "")
)
_NOT_DIGITS = re.compile(r"\D")
_SHOWN_DIGITS = 10
_OFTEN = 0.05  # of the pairs


class ProtectedSpan(NamedTuple):
    start: int
    end: int
    kind: str
    text: str

    @property
    def shown(self) -> str:
        """What a source shows of it, after its slot."""
        return self.text[:_SHOWN_DIGITS] if self.kind == "number" else ""

    @property
    def identity(self) -> str:
        """Equal for a part and its counterpart. Languages group a number's digits differently."""
        return _NOT_DIGITS.sub("", self.text) if self.kind == "number" else self.text


def find_spans(text: str, kinds: Collection[str] = KINDS) -> list[ProtectedSpan]:
    sign = kinds and _SIGNS.search(text)
    if not sign:
        return []
    pattern = _PARTS if _OTHER_SIGNS.search(text, sign.start()) else _NUMBERS
    found = (ProtectedSpan(*m.span(), str(m.lastgroup), m[0]) for m in pattern.finditer(text))
    return [part for part in found if part.kind in kinds]


def mask_pair(source: str, target: str, kinds: Collection[str]) -> tuple[str, str, list[str]]:
    """A normalised pair with the parts that both sides share masked, and the parts in its slots."""
    parts = find_spans(source, kinds)
    if not parts:
        return source, target, []
    counterparts: dict[str, list[ProtectedSpan]] = {}
    for part in reversed(find_spans(target, kinds)):
        counterparts.setdefault(part.identity, []).append(part)
    in_source, in_target, slotted = [], [], list[str]()
    for part in parts:
        if others := counterparts.get(part.identity):
            slot = "" if part.kind in MARK_KINDS else PLACEHOLDERS[len(slotted) % len(PLACEHOLDERS)]
            slotted += [part.text] * len(slot)
            in_source.append((part.start, part.end, slot + part.shown))
            in_target.append((*others.pop()[:2], slot))
    return (
        normalise(replaced(source, in_source)),
        normalise(replaced(target, sorted(in_target))),
        slotted,
    )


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
        if parts := find_spans(source):
            in_target = {part.identity for part in find_spans(target)}
            for part in parts:
                (kept if part.identity in in_target else changed)[part.kind] += 1
    return tuple(kind for kind in KINDS if changed[kind] <= max(kept[kind], _OFTEN * len(pairs)))
