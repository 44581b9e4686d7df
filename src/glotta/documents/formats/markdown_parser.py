"""markdown-it, set up to say where each inline token is, as by itself it does only for blocks."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

References = dict[str, Any]  # the definitions of links and footnotes, which parsing collects

# What other dialects add to a paragraph: a task's box, the kind of a note, a line of a template,
# a heading's id, a wiki's link, a footnote with no text here, and a misplaced definition.
_OTHER_SYNTAX = re.compile(
    r"\A\[[ xX]\] |^\[![A-Za-z]+\]|^(?:!!!|\?\?\?\+?) +[\w-]+|^:::.*|^\{[%:{].{0,999}\}$|^\[TOC\]$"
    r"|^\[[^\[\]\n]++\]: *+\S++$|^: |\{[#:.][^{}\n]*+\}$"
    r"|\[\[[^\[\]\n]++\]\](?![(\[])|\[\^[^\[\]\s]++\]",
    re.MULTILINE,
)
_DEEPEST = 40  # twice the levels of a list. The time that brackets take grows with it


def parse_blocks(text: str, references: References) -> list[Token]:
    return _parser().parse(text, references)


def parse_inline(content: str, references: References) -> list[Token]:
    """Flat tokens. `meta` has the `span` of each that is not text, and the `label` of a link."""
    parser = _parser()
    return parser.inline.parse(content, parser, references, [])


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.disable(["inline", "text_join", "fragments_join"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    ruler = parser.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), [*ruler.getRules("")], strict=True):
        if name != "text":
            ruler.at(name, partial(_recording, rule))
    ruler.before("text", "other_syntax", _other_syntax)
    return parser


def _recording(rule: Callable[[StateInline, bool], bool], state: StateInline, silent: bool) -> bool:
    start, count = state.pos, len(state.tokens)
    if not rule(state, silent):
        return False
    if not silent and len(state.tokens) > count:
        last = state.tokens[-1]
        last.meta = {"span": (start, state.pos)}
        if last.type in ("link_close", "image") and last.markup != "autolink":
            bracket = start + (last.type == "image")
            last.meta["label"] = bracket + 1, state.md.helpers.parseLinkLabel(state, bracket)
    return True


def _other_syntax(state: StateInline, silent: bool) -> bool:
    found = _OTHER_SYNTAX.match(state.src, state.pos, state.posMax)
    if found and not silent:  # in a silent pass, this would be taken for a link within a link
        state.push("other_syntax", "", 0).content = found[0]
        state.pos = found.end()
    return bool(found) and not silent
