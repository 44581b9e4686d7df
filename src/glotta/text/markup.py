"""Blanking the parts of a text that belong to no language: tags, entities and addresses."""

from glotta.kernels import Array, inner, int64, uint64
from glotta.text.folding import ACCENT, LETTER, MARKUP
from glotta.text.markup_names import BRACKET_TAGS, HOST_ENDINGS, SCRIPT_TAGS

_LONGEST_PLAIN_TAG = 2000
_LEAST_BESIDE_HASHTAGS = 4  # letters
_WIDEST_HASHTAG_GAP = 4
_UNSPACED = 0xE00  # from here on are the scripts that use no spaces
_LONGEST_ENTITY = 10
_SPACE, _ESCAPE = 32, 27
_DELETED = 0  # folding ignores it, so the letters on both sides stay one word


def _packed(name: str) -> int:
    return int.from_bytes(name.encode(), "big")


_SCRIPT_TAGS = tuple(map(_packed, SCRIPT_TAGS))
_BRACKET_TAGS = tuple(map(_packed, BRACKET_TAGS))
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
def blank_markup(table: Array, codes: Array) -> bool:
    """Overwrite markup, URLs, e-mail addresses, @handles and hashes. False if there are none."""
    found = False
    # A bare 0 has a type of its own, for which a function would be compiled again.
    at = _next_suspect(table, codes, int64(0))
    searched = unclosed = 0  # searches that failed are not made again, so that time stays linear
    while at < len(codes):
        code, end, blank = codes[at], at, _SPACE
        if code == ord("<") and _opens_tag(codes, at):
            if at >= searched:
                searched = _attributes_end(codes, at)
                end = searched + 1 if _peek(codes, searched) == ord(">") else at
            if end == at:
                end = _closed_by(codes, at, ord(">"))
            for kind, name in enumerate(_SCRIPT_TAGS):
                if end > at and not unclosed >> kind & 1 and _name(codes, at + 1)[0] == name:
                    closer = _content_end(codes, end, name)
                    unclosed |= (closer < end) << kind
                    end = max(end, closer)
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
        at = _next_suspect(table, codes, at)
    return found


@inner
def _next_suspect(table: Array, codes: Array, start: int) -> int:
    """The next place where markup may begin: a sign of it, or the run of letters that holds one."""
    at = start
    while at < len(codes) and not table[codes[uint64(at)]] & MARKUP:
        at += 1
    while start < at < len(codes) and _in_address(codes[at]) and _in_address(codes[at - 1]):
        at -= 1
    return at


@inner
def blank_hashtags(table: Array, codes: Array) -> bool:
    """Overwrite lists of hashtags, which are often English, unless the text has little else."""
    letters = 0
    found = False
    for blanking in (False, True):
        at = int64(0)
        while at < len(codes):
            end = _hashtags_end(table, codes, at) if codes[at] == ord("#") else at
            found |= end > at
            letters += end == at and table[codes[at]] & LETTER != 0
            for position in range(at, end if blanking else at):
                codes[position] = _SPACE
            at = max(end, at + 1)
        if not found or letters < _LEAST_BESIDE_HASHTAGS:
            return False
    return True


@inner
def _hashtags_end(table: Array, codes: Array, start: int) -> int:
    """The end of two or more hashtags in a row, or else `start`. One alone is often a word."""
    at, end, count = start, start, 0
    while _peek(codes, at) == ord("#") and _in_hashtag(table, _peek(codes, at + 1)):
        at += 1
        while _in_hashtag(table, _peek(codes, at)):
            at += 1
        end, count = at, count + 1
        while at < len(codes) and codes[at] != ord("#") and not table[codes[at]] & LETTER:
            at += 1
            if at > end + _WIDEST_HASHTAG_GAP:
                break
    return end if count > 1 else start


@inner
def _in_hashtag(table: Array, code: int) -> bool:
    in_word = table[code] & (LETTER | ACCENT) != 0 and code < _UNSPACED
    return in_word or _is_digit(code) or code == ord("_")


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
    for at in range(start + 1, min(start + _LONGEST_PLAIN_TAG, len(codes))):
        if codes[at] == closer:
            return at + 1
        if codes[at] == codes[start]:
            break
    return start


@inner
def _opens_tag(codes: Array, at: int) -> bool:
    first = _peek(codes, at + 1)
    in_guillemets = at > 0 and codes[at - 1] == ord("<")
    return (_is_letter(first) or first in (47, 33, 63)) and not in_guillemets  # / ! ?


@inner
def _attributes_end(codes: Array, start: int) -> int:
    """The next < or > outside the quoted values, which may be of any length."""
    at, plain = start + 1, 0
    while at < len(codes) and codes[at] not in (60, 62):  # < >
        if codes[at] in (34, 39) and codes[at - 1] == ord("="):  # " '
            quote = codes[at]
            at += 1
            while at < len(codes) and codes[at] != quote:
                at += 1
        elif plain > _LONGEST_PLAIN_TAG:
            break  # prose after a stray <
        at, plain = at + 1, plain + 1
    return min(at, len(codes))


@inner
def _content_end(codes: Array, start: int, name: int) -> int:
    """Where the element with this name is closed, or `start` - 1 if it never is."""
    for at in range(start, len(codes) - 1):
        if codes[at] == ord("<") and codes[at + 1] == ord("/") and _name(codes, at + 2)[0] == name:
            return at
    return start - 1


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
    while (
        is_url and _SPACE < _peek(codes, end) < _UNSPACED and codes[end] not in (34, 60, 62, 0xA0)
    ):
        end += 1
    return end, is_url or is_address or switches > 1
