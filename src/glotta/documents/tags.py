"""Tags in running text: what they look like, which belong together, and which hold no prose."""

import re
from collections import Counter
from collections.abc import Sequence

from glotta.text.markup_names import BLOCK_TAGS, BRACKET_TAGS, CODE_TAGS, SCRIPT_TAGS, VOID_TAGS

_SCRIPT = f"(?i:{'|'.join(SCRIPT_TAGS)})"
_ATTRIBUTES = r"""(?:[^<>=]|=\s*+(?:"[^"]{0,9999}+"|'[^']{0,9999}+')?)*+"""
TAG = (
    rf"<{_SCRIPT}\b(?:[^<]|<(?!/?{_SCRIPT}))*+</{_SCRIPT}>"
    r"|<!--(?:[^<-]|<(?!!--)|-(?!->))*+-->|<[!?][^<>]*+>"
    rf"|</?(?:[A-Za-z][\w:.-]*+(?:\s{_ATTRIBUTES})?|\d++)/?>"
    rf"|\[/?(?:{'|'.join(BRACKET_TAGS)})(?:=[^\[\]]*+)?\](?!\()"
    # Markdown's strong emphasis and links, which messages and chat have too
    r"|(?<![\w*])\*\*(?![\s*/])|(?<![\s*/])\*\*(?![\w*])"
    r"|!?\[(?=[^\[\]\n]{1,200}+\]\()|\]\((?:[^()\n]|\([^()\s]*+\)){1,500}+\)"
)
_NAME = re.compile(r"[<\[](/?)([\w:.-]+)")
_HTML_TAGS = BLOCK_TAGS | VOID_TAGS | {*CODE_TAGS, *BRACKET_TAGS, "a", "em", "span", "strong"}
_NOT_FOR_TRANSLATION = re.compile(
    r"""\s(?:translate\s*=\s*["']?no\b|class\s*=\s*["']?[\w\s-]*?\bnotranslate\b)""", re.IGNORECASE
)


def _name(tag: str) -> str:
    found = _NAME.match(tag)
    return found[2].lower() if found else ""


def ends_sentence(tag: str) -> bool:
    return tag.startswith("<!") or _name(tag) in BLOCK_TAGS


def holds_running_text(tag: str) -> bool:
    """Whether this opens an element in which a line break is only a space."""
    return _name(tag) in BLOCK_TAGS


def holds_no_prose(tag: str) -> bool:
    """Whether this opens an element whose content is code, or is marked to stay as it is."""
    return _name(tag) in CODE_TAGS or bool(_NOT_FOR_TRANSLATION.search(tag))


def is_variable(tag: str) -> bool:
    """Whether this, if it is never closed, stands for a word, as in `git merge <branch>`."""
    found = _NAME.match(tag)
    return bool(found and tag == f"<{found[2]}>" and found[2].lower() not in _HTML_TAGS)


def partners(tags: Sequence[str]) -> dict[int, int]:
    """From the index of each opening tag to that of its closing tag."""
    pairs, unclosed, counts = {}, list[tuple[str, int]](), Counter[str]()
    for index, tag in enumerate(tags):
        if tag == "**":
            own, closes = tag, bool(counts[tag])
        elif tag in ("[", "![") or tag.startswith("]("):
            own, closes = "[", tag[0] == "]"
        elif (found := _NAME.match(tag)) and not tag.endswith("/>"):
            own, closes = found[2].lower(), bool(found[1])
        else:
            continue
        if not closes and not tag.endswith(f"</{own}>"):
            unclosed.append((own, index))
            counts[own] += 1
        while closes and counts[own]:
            name, opening = unclosed.pop()
            counts[name] -= 1
            if name == own:
                pairs[opening] = index
                break
    return dict(sorted(pairs.items()))
