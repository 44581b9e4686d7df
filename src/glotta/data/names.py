"""What people call their columns."""

import re
from collections.abc import Sequence

from glotta.text.language_tags import base_language
from glotta.unicode import normalize


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names that mean the field wherever they stand.
USUAL = {
    "source": _words(
        "source src source_text source_sentence prompt instruction question input original word "
        "grapheme graphemes spelling lemma term msgid text sentence"
    ),
    "target": _words(
        "target tgt trg target_text target_sentence reply answer response completion output "
        "translation pronunciation phonemes phones ipa transcription form msgstr assistant bot"
    ),
    "label": _words("label labels class category categories intent sentiment target"),
    "text": _words(
        "text sentence utterance content raw_content message review comment tweet body document"
    ),
}
# Names that as often mean something else. They settle only the order of the columns that are left.
LOOSE = {
    "source": _words("query context user") | USUAL["text"],
    "target": _words("summary"),
    "label": _words("language lang topic topics tag tags"),
    "text": _words("query question description"),
}
USUAL |= {"prompt": USUAL["source"], "reply": USUAL["target"]}
LOOSE |= {"prompt": LOOSE["source"], "reply": LOOSE["target"]}

SUBJECTS = _words("subject title headline")
BODIES = _words("body content message description")
TAGS = _words("tags features msd")
TURNS = _words("turns messages conversation conversations dialogue dialog")
INDEXES = _words("# id idx index nr no. row row_id unnamed:_0") | {""}

_BOOKKEEPING = re.compile(r"(.*_)?(id|uuid|url|uri|link|date|timestamp)|.*_at|__index_level_0__")
_NAMES_OF_LANGUAGES = """ar:arabic zh:chinese cs:czech de:deutsch nl:dutch en:english es:español
fr:français fr:french de:german hi:hindi it:italian ja:japanese ko:korean pl:polish pt:portuguese
ru:russian es:spanish sv:swedish tr:turkish uk:ukrainian de:deu en:eng fr:fra es:spa"""
_CODES = {entry[3:]: entry[:2] for entry in _NAMES_OF_LANGUAGES.split()}
_LANGUAGES = {*_CODES, *_CODES.values()} - {"hi"}
_LOCALE = re.compile(r"[a-z]{2}_(?!id|at)[a-z]{2}|[a-z]{2,3}_(latn|cyrl|arab|deva|hans|hant|419)")
_KNOWN = INDEXES.union(*USUAL.values(), *LOOSE.values(), SUBJECTS, BODIES, TAGS) - {""}


def name_key(name: object) -> str:
    """A header name without the differences that do not matter."""
    return "_".join(normalize("NFKC", str(name)).casefold().replace("-", " ").split())


def stem(key: str) -> str:
    """A key as the lists have it: `source_(en)` is `source`, and `review_text` is a `sentence`."""
    key = re.sub(r"_\(.*\)$", "", key)
    return "sentence" if key.endswith("_text") and key not in _KNOWN else key


def is_language(key: str) -> bool:
    return key in _LANGUAGES or bool(_LOCALE.fullmatch(key))


def of_language(keys: Sequence[str], language: str) -> list[int]:
    """The places of the keys that name a language, or else a variety of it."""
    tags = [_CODES.get(key, key) for key in keys]
    exact = [index for index, tag in enumerate(tags) if tag == name_key(language)]
    wanted = base_language(language)
    return exact or [i for i, t in enumerate(tags) if is_language(t) and base_language(t) == wanted]


def is_bookkeeping(key: str) -> bool:
    """Whether this names an id, an address or a time."""
    return key in INDEXES or bool(_BOOKKEEPING.fullmatch(key))


def is_known(key: str) -> bool:
    return key in _KNOWN or is_language(key) or key.endswith("_id")
