"""Text that is in no language, of the kinds that crawls and forms hold. Part of languages.py."""

import base64
import binascii
import codecs
import quopri
import random
import string
import unicodedata
import zlib
from collections.abc import Callable

_WRITTEN_AS = "utf-8 " * 8 + "cp1251 koi8-r cp866 cp1253 cp1255 cp1256 cp874 gbk big5 sjis euc-kr"
_WRITTEN_AS += " euc-jp utf-16-le utf-16-be"
_READ_AS = "cp1252 " * 4 + "latin-1 " * 3 + "cp1251 koi8-r cp866 cp437 cp850 mac-roman cp1250 "
_READ_AS += "cp1253 cp1254 cp1256 cp874 gbk big5 sjis euc-kr utf-8 utf-16-le"
_KEYBOARDS = (("qwertyuiop", "asdfghjkl", "zxcvbnm"), ("йцукенгшщзх", "фывапролджэ", "ячсмитьбю"))
_BLOCKS = (
    *[(0x61, 0x7B)] * 10, (0x430, 0x450), (0x430, 0x450), (0x3B1, 0x3CA), (0x5D0, 0x5EB),
    (0x627, 0x64B), (0x905, 0x94D), (0xE01, 0xE3A), (0x3041, 0x30FB), (0x4E00, 0x9FA5),
    (0x4E00, 0x9FA5), (0xAC00, 0xD7A4), (0xC0, 0x180), (0x21, 0x2000), (0x21, 0xD7FF),
)  # fmt: skip


def _spaced(rng: random.Random, letters: list[str]) -> str:
    """Cut into words of some usual length, or not at all."""
    shortest, longest = rng.choice([(1, 6), (2, 8), (2, 10), (3, 9), (4, 12), (8, 30), (999, 999)])
    words = []
    while letters:
        size = rng.randint(shortest, longest)
        words.append("".join(letters[:size]))
        letters = letters[size:]
    return " ".join(words)


def random_letters(rng: random.Random, text: str) -> str:
    return _spaced(rng, [*map(chr, rng.choices(range(*rng.choice(_BLOCKS)), k=len(text)))])


def few_letters(rng: random.Random, text: str) -> str:
    alphabet = rng.choice(["acgt", "abcdef", "bcdfghjklmnpqrstvwxz", "acdefghiklmnpqrstvwy"])
    return _spaced(rng, rng.choices(alphabet, k=len(text)))


def random_signs(rng: random.Random, text: str) -> str:
    signs = string.ascii_letters + rng.choice(
        [string.digits, string.printable[:95], string.punctuation]
    )
    return _spaced(rng, rng.choices(signs, k=len(text)))


def mashed_keys(rng: random.Random, text: str) -> str:
    rows, keys = _KEYBOARDS[rng.random() < 0.15], []
    row, place, restless = rng.choice([0, 1, 1, 2]), rng.randrange(7), rng.choice([0, 0.1, 0.4])
    steps = rng.choice([(-1, 1), (1,), (-2, -1, 1, 1, 2), (1, 1, -1, 4, -4), range(9)])
    for _ in text:
        row = rng.randrange(3) if rng.random() < restless else row
        place = (place + rng.choice(steps)) % len(rows[row])
        keys.append(rows[row][place])
    return _spaced(rng, keys)


def repeated(rng: random.Random, text: str) -> str:
    unit = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(1, 4))) + rng.choice(["", " "])
    return unit * max(len(text) // len(unit), 6)


def shuffled(rng: random.Random, text: str) -> str:
    parts = rng.choice([[text], text.split()]) if _is_alphabetic(text) and len(text) > 30 else []
    return " ".join("".join(rng.sample(part, len(part))) for part in parts)


def enciphered(rng: random.Random, text: str) -> str:
    """As from a PDF with a broken font, or from the wrong keyboard layout."""
    letters = sorted(set(filter(str.isalpha, text := text.lower())))
    if not _is_alphabetic(text) or len(text) < 20:
        return ""
    if text.isascii() and rng.random() < 0.3:
        return codecs.encode(text, "rot13")
    others = rng.choice([letters, string.ascii_lowercase * 9])
    return text.translate(
        dict(zip(map(ord, letters), rng.sample(others, len(letters)), strict=True))
    )


def _is_alphabetic(text: str) -> bool:
    return max(text, default="\uffff") < "\u0590"


def mojibake(rng: random.Random, text: str) -> str:
    """Empty unless most of the letters are spoilt: a few wrong accents leave a text readable."""
    for _ in range(8 if sum(map(str.isascii, text)) < len(text) / 2 else 0):
        try:
            spoilt = text.encode(rng.choice(_WRITTEN_AS.split()))
        except UnicodeError:
            continue
        spoilt = spoilt.decode(rng.choice(_READ_AS.split()), rng.choice(["replace", "ignore"]))
        if rng.random() < 0.1:
            spoilt = spoilt.encode().decode("cp1252", "replace")
        pairs = {text[at : at + 2].lower() for at in range(len(text))}
        same = sum(spoilt[at : at + 2].lower() in pairs for at in range(len(spoilt)))
        if same < len(spoilt) / 4:
            return spoilt
    return ""


def encoded(rng: random.Random, text: str) -> str:
    data = rng.choice([text.encode(), zlib.compress(text.encode())])[: len(text)]
    ways: list[Callable[[], bytes]] = [
        lambda: base64.b64encode(data),
        lambda: base64.encodebytes(data),
        lambda: base64.urlsafe_b64encode(data),
        lambda: base64.b32encode(data),
        lambda: base64.b85encode(data),
        lambda: base64.a85encode(data),
        lambda: binascii.b2a_uu(data[:45]),
        lambda: binascii.hexlify(data, rng.choice(" :,"), rng.choice([1, 2])),
        lambda: ", ".join(map(hex, data)).encode(),
        lambda: quopri.encodestring(rng.randbytes(len(data))),
        lambda: repr(rng.randbytes(len(data))).encode(),
        lambda: "".join(f"\\u{rng.randrange(0x400, 0x9FFF):04x}" for _ in data).encode(),
        lambda: rng.randbytes(len(data)),
    ]
    return rng.choice(ways)().decode(rng.choice(["latin-1", "cp1252", "utf-8"]), "replace")


_KINDS = [
    *[mojibake] * 24, *[random_letters] * 8, *[encoded] * 3, *[mashed_keys] * 3, random_signs,
    few_letters, *[repeated, shuffled, enciphered] * 2,
]  # fmt: skip


def junk(rng: random.Random, texts: list[str], count: int) -> list[str]:
    """Junk that is made from the texts, or is as long as they are."""
    made: list[str] = []
    while len(made) < count:
        text = unicodedata.normalize("NFC", rng.choice(texts))
        if len(text) >= 8 and (spoilt := rng.choice(_KINDS)(rng, text)):
            made.append(spoilt)
    return made
