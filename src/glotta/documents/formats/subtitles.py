"""SRT and WebVTT. Only the text of cues changes, and a sentence may run over several.

pysubs2 says which lines are times. It would not write back a cue's id and settings, notes or
styles, so the new text is put in among the file's own lines.
"""

import re
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from pysubs2.formats.subrip import SubripFormat
from pysubs2.formats.webvtt import WebVTTFormat

from glotta.data.declared import LINE
from glotta.data.report import place
from glotta.documents.formats.html import decode
from glotta.documents.formats.inline import Role, Token, segmented, text_tokens, token
from glotta.documents.formats.pieces import Dialect, Original, Parsed
from glotta.errors import DataError

_MARKUP = re.compile(r"(</?[A-Za-z\d][^<>]*+>|\{\\[^{}]*+\})")
_TAG_NAME = re.compile(r"</?([A-Za-z]+)")
# A dash or a name in capitals starts another speaker's turn.
_DASH = re.compile(r"(?:-(?!\d)|[–—]|>>|&gt;&gt;) ?")
_TURN = re.compile(rf"<v[ .]|{_MARKUP.pattern}*+(?:{_DASH.pattern}|[A-Z][A-Z .]++:)")
_OTHER_BLOCK = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_MOST_CUES, _LONGEST_PAUSE = 4, 2000  # of one sentence; in milliseconds


class _Cue(NamedTuple):
    start: int  # in milliseconds
    end: int
    lines: range  # of its text


def parse(original: Original) -> Parsed:
    lines = LINE.findall(original.text)
    is_vtt = original.format == "vtt"
    if is_vtt and not original.text.startswith("WEBVTT"):
        raise DataError(f"{place(original.name, 1)}: a WebVTT file must start with WEBVTT.")
    dialect = Dialect(_escape_vtt if is_vtt else str, _no_new_times)
    parsed, done = Parsed([]), 0
    for group in _sentences([*_cues(lines, is_vtt, original.name)], lines):
        tokens = list[Token]()
        for cue in group:
            before = "".join(lines[done : cue.lines.start])
            if tokens:
                tokens[-1] = token(Role.BREAK, f"{tokens[-1].markup[0]}{before}")
            else:
                parsed.pieces.append(before)
            tokens += _tokens(lines[cue.lines.start : cue.lines.stop], is_vtt)
            done = cue.lines.stop
        parsed.pieces += segmented(tokens, group[0].lines.start + 1, dialect)
    parsed.pieces.append("".join(lines[done:]))
    return parsed


def _escape_vtt(text: str) -> str:
    return escape(text, quote=False)


def _no_new_times(old: str, new: str) -> bool:
    return old.count("-->") == new.count("-->")


def _cues(lines: list[str], is_vtt: bool, name: str) -> Iterator[_Cue]:
    """Those that have text. In SRT, a blank line does not end the text unless a cue follows."""
    reader = WebVTTFormat if is_vtt else SubripFormat
    stamps = [reader.TIMESTAMP.findall(line) if "-->" in line else [] for line in lines] + [[], []]
    index, times = 0, None
    while index < len(lines):
        if not lines[index].strip():
            index += 1
            continue
        if is_vtt and _OTHER_BLOCK.match(lines[index]) and not stamps[index + 1]:
            index += 1
            while index < len(lines) and lines[index].strip() and not stamps[index]:
                index += 1
            continue
        index += bool(stamps[index + 1] and not stamps[index])  # its number or id
        if len(stamps[index]) >= 2:
            times = [*map(reader.timestamp_to_ms, stamps[index][:2])]
            index += 1
        elif is_vtt or times is None or lines[index].strip().isdigit() or "-->" in lines[index]:
            raise DataError(
                f"{place(name, index + 1)}: a cue needs its times first, as in "
                f"00:00:01{'.' if is_vtt else ','}000 --> 00:00:04{'.' if is_vtt else ','}000."
            )
        start = index
        while index < len(lines) and lines[index].strip("\r\n" if is_vtt else None):
            if "-->" in lines[index] and (stamps[index] or is_vtt):
                break
            if stamps[index + 1] and lines[index].strip().isdigit():
                break
            index += 1
        if "".join(lines[start:index]).strip():
            yield _Cue(times[0], times[1], range(start, index))


def _sentences(cues: list[_Cue], lines: list[str]) -> Iterator[list[_Cue]]:
    """The cues in groups, where a sentence plainly goes on from each to the next."""
    group = list[_Cue]()
    for cue in cues:
        if group:
            last, first = lines[group[-1].lines[-1]].rstrip(), lines[cue.lines[0]]
            goes_on = (last[-1:].isalnum() or last.endswith(",")) and first[0].islower()
            soon = 0 <= cue.start - group[-1].end <= _LONGEST_PAUSE
            if not (goes_on and soon and len(group) < _MOST_CUES and last != first.rstrip()):
                yield group
                group = []
        group.append(cue)
    if group:
        yield group


def _tokens(lines: list[str], is_vtt: bool) -> list[Token]:
    """A cue's text. The last token is its last line end."""
    tokens = list[Token]()
    for line in lines:
        text, turn = line.rstrip(), _TURN.match(line)
        if tokens and (turn or not text):
            tokens[-1] = tokens[-1]._replace(role=Role.END)
        for index, part in enumerate(_MARKUP.split(text)):
            if index % 2:
                name = _TAG_NAME.match(part)
                role = Role.CLOSE if part[1] == "/" else Role.OPEN
                tokens.append(
                    token(role, part, name[1].lower()) if name else token(Role.MARK, part)
                )
            elif part:
                if turn and (dash := _DASH.match(part)):
                    tokens.append(token(Role.END, dash[0]))
                    part = part[dash.end() :]
                turn = None
                tokens += text_tokens(part, decode if is_vtt else str)
        tokens.append(token(Role.WRAP, line[len(text) :]))
    tokens[-1] = tokens[-1]._replace(role=Role.END)
    return tokens
