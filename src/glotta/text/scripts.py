"""The ISO 15924 codes of scripts."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from glotta.text.folding import script_number

# By the first word of their letters' Unicode names. A code is most often its first four letters.
_NAMES = """ADLAM:Adlm ARABIC ARMENIAN:Armn BALINESE BENGALI BUGINESE CANADIAN:Cans CHAKMA:Cakm
    CHEROKEE CJK:Hani COPTIC CYRILLIC:Cyrl DEVANAGARI ETHIOPIC GEORGIAN GOTHIC GREEK:Grek
    GUJARATI:Gujr GURMUKHI:Guru HANGUL:Kore HANIFI:Rohg HEBREW HIRAGANA:Jpan JAVANESE KANNADA:Knda
    KATAKANA:Jpan KHMER:Khmr LAO:Laoo LATIN:Latn LISU MALAYALAM:Mlym MEETEI:Mtei MONGOLIAN
    MYANMAR:Mymr NKO:Nkoo OL:Olck ORIYA:Orya RUNIC:Runr SINHALA SUNDANESE SYRIAC:Syrc TAMIL:Taml
    TELUGU THAANA THAI TIBETAN:Tibt TIFINAGH:Tfng VAI:Vaii YI:Yiii"""
_CODES = {
    name: code or name[:4].title()
    for name, _, code in (entry.partition(":") for entry in _NAMES.split())
}


def script_code(scripts: Sequence[int], sample: str) -> str:
    """One code for text in these scripts, which are numbered as in folding and commonest first.

    The sample of its letters tells apart the scripts that share a number.
    """
    seen = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in sample)
    names = {script_number(name): name for name in sorted(_CODES, key=seen.__getitem__)}
    codes = [_CODES.get(names.get(script, ""), "Zzzz") for script in scripts]
    if "Jpan" in codes:
        return "Jpan"
    if codes[0] == "Hani":
        return "Hant" if traditional_lean(sample) > 0 else "Hans"
    return codes[0]


def traditional_lean(text: str) -> int:
    """How many more of a text's characters are only Traditional than are only Simplified."""
    lost = [text.encode(encoding, "replace").count(b"?") for encoding in ("gb2312", "big5")]
    return lost[0] - lost[1]
