"""What people call their columns."""

import re

from glotta.unicode import normalize


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names that mean the field wherever they stand.
USUAL = {
    "source": _words(
        "source src source_text source_sentence prompt instruction question input original word "
        "grapheme graphemes spelling lemma msgid text sentence"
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
_LANGUAGES = _words(
    "ar cs de en es fr it ja ko nl pl pt ru sv tr uk zh deu eng fra spa arabic chinese czech "
    "deutsch dutch english español français french german hindi italian japanese korean polish "
    "portuguese russian spanish swedish turkish ukrainian"
)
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


def is_bookkeeping(key: str) -> bool:
    """Whether this names an id, an address or a time."""
    return key in INDEXES or bool(_BOOKKEEPING.fullmatch(key))


def is_known(key: str) -> bool:
    return key in _KNOWN or is_language(key) or key.endswith("_id")
