"""Blanking the parts of a text that belong to no language: tags, entities and addresses."""

from glotta.kernels import Array, inner
from glotta.text.addresses import CODE_TAGS, HOST_ENDINGS

_LONGEST_TAG = 2000
_LONGEST_ENTITY = 10
_SPACE, _ESCAPE = 32, 27
_DELETED = 0  # folding ignores it, so the letters on both sides stay one word


def _packed(name: str) -> int:
    return int.from_bytes(name.encode(), "big")


_CODE_TAGS = tuple(map(_packed, CODE_TAGS))
_BRACKET_TAGS = tuple(map(_packed, ("b", "i", "u", "s", "url", "img", "quote", "color", "size")))
_WWW = _packed("www")
_DOMAINS = tuple(map(_packed, HOST_ENDINGS))


@inner
def narrow(code: int) -> int:
    """The ASCII character for a full-width one."""
    return code - 0xFEE0 if 0xFF01 <= code <= 0xFF5E else code


@inner
def may_follow_markup(code: int) -> bool:
    """Whether this character calls for a closer look after a digit or one of < & @ . / [ ESC."""
    code = narrow(code)
    return _is_letter(code) or code in (33, 35, 47, 63, 91, 95)  # ! # / ? [ _


@inner
def blank_markup(codes: Array) -> bool:
    """Overwrite markup, URLs, e-mail addresses, @handles and hashes. False if there are none."""
    found = False
    at = 0
    while at < len(codes):
        code, end, blank = codes[at], at, _SPACE
        if code == ord("<"):
            end = _tag_end(codes, at)
        elif code == ord("["):
            end = _bracket_tag_end(codes, at)
        elif code == ord("&"):
            end = _entity_end(codes, at)
        elif code == _ESCAPE:
            end, blank = _escape_end(codes, at), _DELETED
        elif _in_address(code):
            end, is_address = _address_end(codes, at)
            if not is_address:
                at = end
        for position in range(at, end):
            codes[position] = blank
            found = True
        at = end if end > at or _in_address(code) else at + 1
    return found


@inner
def _peek(codes: Array, at: int) -> int:
    return int(codes[at]) if at < len(codes) else _SPACE


@inner
def _is_letter(code: int) -> bool:
    return ord("a") <= code | 32 <= ord("z")


@inner
def _is_digit(code: int) -> bool:
    return ord("0") <= code <= ord("9")


@inner
def _in_address(code: int) -> bool:
    return _is_letter(code) or ord("-") <= code <= ord(":") or code in (64, 95, 43, 37)  # @ _ + %


@inner
def _name(codes: Array, at: int) -> tuple[int, int]:
    """The ASCII letters at `at`, lower-cased and packed into a number, and where they end."""
    name = 0
    while _is_letter(_peek(codes, at)):
        name = (name << 8 | codes[at] | 32) & 0xFFFFFFFFFFFFFF
        at += 1
    return name, at


@inner
def _closed_by(codes: Array, start: int, closer: int) -> int:
    """The place after `closer`, or `start` if the bracket at `start` is not closed soon."""
    for at in range(start + 1, min(start + _LONGEST_TAG, len(codes))):
        if codes[at] == closer:
            return at + 1
        if codes[at] == codes[start]:
            break
    return start


@inner
def _tag_end(codes: Array, start: int) -> int:
    first = _peek(codes, start + 1)
    if not (_is_letter(first) or first in (47, 33, 63)):  # / ! ?
        return start
    if start > 0 and codes[start - 1] == ord("<"):  # <<guillemets>>
        return start
    end = _closed_by(codes, start, ord(">"))
    name, _ = _name(codes, start + 1)
    if end > start and name in _CODE_TAGS:
        while end < len(codes) and not (
            codes[end] == ord("<")
            and _peek(codes, end + 1) == ord("/")
            and _name(codes, end + 2)[0] == name
        ):
            end += 1
    return end


@inner
def _bracket_tag_end(codes: Array, start: int) -> int:
    name, end = _name(codes, start + 1 + (_peek(codes, start + 1) == ord("/")))
    is_tag = name in _BRACKET_TAGS and _peek(codes, end) in (93, 61)  # ] =
    return _closed_by(codes, start, ord("]")) if is_tag else start


@inner
def _entity_end(codes: Array, start: int) -> int:
    for at in range(start + 1, start + _LONGEST_ENTITY):
        code = _peek(codes, at)
        if code == ord(";"):
            return at + 1
        if not (_is_letter(code) or _is_digit(code) or code == ord("#")):
            break
    return start


@inner
def _escape_end(codes: Array, start: int) -> int:
    """The end of a terminal's colour code."""
    if _peek(codes, start + 1) != ord("["):
        return start
    at = start + 2
    while ord("0") <= _peek(codes, at) <= ord("?"):
        at += 1
    return min(at + 1, len(codes))


@inner
def _address_end(codes: Array, start: int) -> tuple[int, bool]:
    """The end of the run of address characters at `start`, and whether it is an address."""
    name, end = _name(codes, start)
    is_url = name == _WWW and _peek(codes, end) == ord(".")
    is_address = dotted = False
    switches = 0  # from a digit to a letter; several make a hash or a serial number
    while _in_address(_peek(codes, end)):
        code, following = codes[end], _peek(codes, end + 1)
        switches += _is_digit(code) and _is_letter(following)
        if code == ord("@"):
            is_address |= _in_address(following) and following != ord(".")
        elif code == ord("/"):
            is_url |= dotted or (following == ord("/") and end > start)
        elif code == ord(".") and end > start and _is_letter(following):
            ending, after = _name(codes, end + 1)
            dotted = after - end > 2
            is_address |= ending in _DOMAINS and _peek(codes, after) < 0xC0
        end += 1
    # A URL runs to the next space, quote or bracket, or into a script that uses no spaces.
    while is_url and _SPACE < _peek(codes, end) < 0xE00 and codes[end] not in (34, 60, 62, 0xA0):
        end += 1
    return end, is_url or is_address or switches > 1
