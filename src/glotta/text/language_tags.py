"""Reading language tags, however they are written: `DE`, `de-DE`, `deu`, `pt_BR`, `eng_Latn`."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# Where glotta's code, which is the identifier's label, is not the one that CLDR prefers.
_OWN_CODES = {"no": "nb", "fil": "tl", "chm": "mhr", "din": "dik", "gom": "kok"}
_OWN_CODES |= {"quy": "qu", "pbt": "ps", "fuv": "ff"}
_TRADITIONAL = ("TW", "HK", "MO")


class LanguageTag(NamedTuple):
    """A language's code, and its script and region if given. As a str it is BCP 47: `pt-BR`."""

    language: str
    script: str = ""
    region: str = ""

    def __str__(self) -> str:
        return "-".join(filter(None, self))

    @property
    def implied_script(self) -> str:
        """The script, which for Chinese follows from the region, and is by default Simplified."""
        if self.language == "zh" and not self.script:
            return "Hant" if self.region in _TRADITIONAL else "Hans"
        return self.script


@lru_cache(maxsize=1024)
def read_tag(tag: str) -> LanguageTag:
    """Read a BCP 47 tag, an ISO 639 code or a POSIX locale. Anything else is only lower-cased."""
    tag = tag.strip()
    if len(tag) == 2 and tag.lower() not in ("no", "iw", "in", "ji", "jw", "mo", "sh"):
        return LanguageTag(tag.lower())  # the usual case, which need not wait for the import
    from langcodes import Language

    try:
        read = Language.get(tag.partition(".")[0].partition("@")[0])
    except ValueError:
        return LanguageTag(tag.lower())
    if not (read.language and read.is_valid()):
        return LanguageTag(tag.lower())
    code = read.language if read.language in ("tw", "bho") else read.prefer_macrolanguage().language
    script = "Latn" if tag.endswith("@latin") else read.script or ""
    return LanguageTag(_OWN_CODES.get(str(code), str(code)), script, read.territory or "")


def base_language(tag: str) -> str:
    """The language's code alone: ISO 639-1, or 639-3 where there is none."""
    return read_tag(tag).language


def closest_tag(wanted: str, offered: Iterable[str]) -> str | None:
    """The offered tag that serves best: the same language, in no other script.

    The same region comes first, then no region, then the first offered.
    """
    want = read_tag(wanted)
    ranks = {}
    for tag in offered:
        have = read_tag(tag)
        scripts = {want.implied_script, have.implied_script} - {""}
        if have.language == want.language and len(scripts) < 2:
            ranks[tag] = (have.region != want.region, bool(have.region), have.script != want.script)
    return min(ranks, key=ranks.__getitem__, default=None)
