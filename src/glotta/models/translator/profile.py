"""The document profile in a model file."""

from functools import lru_cache
from itertools import compress, takewhile

import numpy as np

from glotta.documents.profile import SENTENCE_LIMITS, DocumentProfile
from glotta.documents.protect import PLACEHOLDERS
from glotta.models.codec import Codec
from glotta.models.file import ModelFile


def read_profile(file: ModelFile, codec: Codec) -> DocumentProfile:
    if "habits" not in file.settings:
        return DocumentProfile(keeps_case=codec.case != "upper")

    @lru_cache(50_000)
    def subwords(word: str) -> int:
        return len(codec.source.encode([word])[0])

    found, allowed = file.settings["habits"], file.arrays["allowed"]
    output = b"".join(compress(codec.target.pieces, allowed))
    return DocumentProfile(
        str(found["language"]),
        int(np.clip(found["longest"], *SENTENCE_LIMITS)),
        bool(found["splits"]),
        bool(found["repeats"]),
        str(found["alphabet"]),
        file.array("habits.words", np.uint8, None).tobytes(),
        codec.verbatim,
        "".join(takewhile(lambda slot: slot.encode() in output, PLACEHOLDERS)),
        codec.case != "upper",
        subwords if file.version > 1 and codec.source.kind == "subword" else None,
        bool(found.get("takes_hints")),
    )
