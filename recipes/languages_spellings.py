"""Other ways of writing a language, made from its usual one. Part of languages.py."""

import re
import unicodedata
from collections.abc import Callable

Respell = Callable[[str], str]


def by_table(*tables: str) -> Respell:
    """Replace the longest match first. An entry is PATTERN=NEW, and a later table overrides."""
    rules = dict(entry.split("=") for table in tables for entry in table.split())
    patterns = sorted(rules, key=len, reverse=True)
    matcher = re.compile("|".join(f"({pattern})" for pattern in patterns))
    return lambda text: matcher.sub(lambda m: rules[patterns[m.lastindex - 1]], text.lower())


def unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


_CYRILLIC = """а=a б=b в=v г=g д=d е=e ё=yo ж=zh з=z и=i й=y к=k л=l м=m н=n о=o п=p р=r с=s т=t у=u
    ф=f х=kh ц=ts ч=ch ш=sh щ=shch ъ= ы=y ь= э=e ю=yu я=ya"""
_UKRAINIAN = "г=h ґ=g и=y і=i ї=i є=ie й=i ю=iu я=ia \\bя=ya \\bю=yu \\bє=ye \\bї=yi \\bй=y"
_KAZAKH = "ә=ä ғ=ğ ж=j й=i и=i і=ı қ=q ң=ñ ө=ö ұ=ū ү=ü х=h һ=h ш=ş ю=iu я=ia"
_KARAKALPAK = "ә=á ғ=ǵ ж=j қ=q ң=ń ө=ó ү=ú ў=w х=x ҳ=h ц=c ы=ı"
_GREEK = """α=a β=v γ=g δ=d ε=e ζ=z η=i θ=th ι=i κ=k λ=l μ=m ν=n ξ=ks ο=o π=p ρ=r σ=s ς=s τ=t υ=i
    φ=f χ=x ψ=ps ω=o ου=ou αυ=af ευ=ef"""
_UZBEK = """a=а b=б d=д e=е f=ф g=г h=ҳ i=и j=ж k=к l=л m=м n=н o=о p=п q=қ r=р s=с t=т u=у v=в x=х
    y=й z=з sh=ш ch=ч yo=ё yu=ю ya=я ye=е \\be=э tsiya=ция ['‘’ʻʼ`]=ъ o['‘’ʻʼ`]=ў g['‘’ʻʼ`]=ғ
    yo['‘’ʻʼ`]=йў"""
# Urdu leaves out short vowels, and so do its text messages: kr, bht, mjhy.
_URDU = """ا=a آ=a ب=b پ=p ت=t ٹ=t ث=s ج=j چ=ch ح=h خ=kh د=d ڈ=d ذ=z ر=r ڑ=r ز=z ژ=z س=s ش=sh ص=s
    ض=z ط=t ظ=z ع=a غ=gh ف=f ق=q ک=k گ=g ل=l م=m ن=n ں=n و=o ہ=h ھ=h ء= ئ= ؤ=o ی=i ے=y \\bو=w
    \\bی=y یا=ya وا=wa ہ\\b=a \\bای=e"""
_CONSONANTS = dict(
    zip(
        "कखगघङचछजझञटठडढणतथदधनपफबभमयरलवशषसह",
        "k kh g gh n ch ch j jh n t th d dh n t th d dh n p ph b bh m y r l v sh sh s h".split(),  # noqa: SIM905
        strict=True,
    )
)
_VOWELS = """ा=A ि=i ी=I ु=u ू=U ृ=ri े=e ै=ai ो=o ौ=au ॉ=o अ=a आ=A इ=i ई=I उ=u ऊ=U ऋ=ri ए=e ऐ=ai ओ=o
    औ=au ऑ=o ं=N ँ=N ः=h ्= ़="""


def from_devanagari(long_vowels: str) -> Respell:
    """Hindi as people type it, without the inherent vowels that they do not say."""
    letters = str.maketrans(dict(entry.split("=") for entry in _VOWELS.split()))
    lengths = str.maketrans(dict(zip("AIUN@", [*long_vowels.split(), "n", "a"], strict=True)))

    def respell(text: str) -> str:
        text = unicodedata.normalize("NFD", text).replace("ज\u093c", "z@").replace("फ\u093c", "f@")
        text = "".join(f"{_CONSONANTS[c]}@" if c in _CONSONANTS else c for c in text)
        text = re.sub("@\u093c?(?=[\u093e-\u094d])", "", text).translate(letters)
        text = re.sub(r"(?<=[\w@]\w)@(?![\w@])", "", text)
        backwards = re.sub(r"([aeiouAIU@]h?[b-z])@(?=h?[b-z]N?[aeiouAIU@])", r"\1", text[::-1])
        return re.sub(r"([AI])\b", lambda m: m[1].lower(), backwards[::-1]).translate(lengths)

    return respell


def _greek(table: str) -> Respell:
    respell = by_table(_GREEK, table)
    return lambda text: respell(unaccented(text))


# By language and script, one function for each common habit.
TRANSLITERATED: dict[tuple[str, str], list[Respell]] = {
    ("ru", "Latn"): [
        by_table(_CYRILLIC),
        by_table(_CYRILLIC, "ё=e й=j х=h ц=c щ=sch ю=ju я=ja"),
        by_table(_CYRILLIC, "ё=e й=i х=h ц=c щ=sh ы=i"),
    ],
    ("uk", "Latn"): [
        by_table(_CYRILLIC, _UKRAINIAN),
        by_table(_CYRILLIC, "і=i ї=yi є=ye и=y х=h ц=c"),
    ],
    ("bg", "Latn"): [
        by_table(_CYRILLIC, "х=h щ=sht ъ=a ь=y"),
        by_table(_CYRILLIC, "ж=j й=i х=h ц=c щ=sht ъ=u ю=iu я=q"),
    ],
    ("kk", "Latn"): [by_table(_CYRILLIC, _KAZAKH)],
    ("kaa", "Latn"): [by_table(_CYRILLIC, _KARAKALPAK)],
    ("el", "Latn"): [_greek(""), _greek("β=b η=h ξ=3 υ=y ω=w αυ=au ευ=eu ξ=x")],
    ("uz", "Cyrl"): [by_table(_UZBEK)],
}
# Wikipedia is most of the romanised text there is. These add the words of conversation.
EVERYDAY: dict[tuple[str, str], list[Respell]] = {
    ("hi", "Latn"): [from_devanagari("a i u"), from_devanagari("aa ee oo")],
    ("ur", "Latn"): [by_table(_URDU), by_table(_URDU, "ے=e ں=")],
}
# How messages shorten Hindi and Urdu that is already in Latin letters.
SHORTENED = [
    by_table(r"aa=a ee=i oo=u (?<!\b)(?<![aeiou])a(?![aeiou]|\b)= in\b=i"),
    by_table(r"aa=a ee=i oo=u e\b=y ai\b=y ein\b=ain v=w"),
    by_table(r"aa=a e\b=ay ai\b=e ein\b=e v=w ph=f"),
]
