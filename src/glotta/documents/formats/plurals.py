"""Each language's Plural-Forms, as gettext's catalogues have it.

CLDR's rules are for fractions and millions too, and would give French three forms.
"""

from glotta.text.language_tags import read_tag

_FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20)"
_RULES = {
    "bo dz id ig ja jv km ko lo ms my su th vi wo yo yue zh": (1, "0"),
    "ak am br fa fr gu hi hy kn ln mg oc pa pt-BR ti tl wa": (2, "(n > 1)"),
    "is mk": (2, "(n%10!=1 || n%100==11)"),
    "be bs hr ru sr uk": (3, f"(n%10==1 && n%100!=11 ? 0 : {_FEW} ? 1 : 2)"),
    "pl": (3, f"(n==1 ? 0 : {_FEW} ? 1 : 2)"),
    "cs sk": (3, "(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2"),
    "lt": (3, "(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2)"),
    "lv": (3, "(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2)"),
    "ro": (3, "(n==1 ? 0 : (n==0 || (n%100 > 0 && n%100 < 20)) ? 1 : 2)"),
    "dsb hsb sl": (4, "(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3)"),
    "gd": (4, "(n==1 || n==11) ? 0 : (n==2 || n==12) ? 1 : (n > 2 && n < 20) ? 2 : 3"),
    "mt": (4, "(n==1 ? 0 : n==0 || (n%100>1 && n%100<11) ? 1 : (n%100>10 && n%100<20) ? 2 : 3)"),
    "ga": (5, "(n==1 ? 0 : n==2 ? 1 : n>2 && n<7 ? 2 : n>6 && n<11 ? 3 : 4)"),
    "cy": (6, "(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n==3 ? 3 : n==6 ? 4 : 5)"),
    "ar": (6, "(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5)"),
}
_BY_LANGUAGE = {code: rule for codes, rule in _RULES.items() for code in codes.split()}


def plural_forms(language: str) -> str:
    tag = read_tag(language)
    rule = _BY_LANGUAGE.get(f"{tag.language}-{tag.region}") or _BY_LANGUAGE.get(tag.language)
    return "nplurals={}; plural={};".format(*rule or (2, "(n != 1)"))
