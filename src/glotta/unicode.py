"""Unicode normalisation in linear time."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

# The standard library orders a run of combining marks by insertion, in quadratic time.
_RUN = 128
_MARKS = re.compile(rf"(?:[^\w\0-\u02ff]|[\uff9e\uff9f]){{{_RUN},}}")


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """What `unicodedata.normalize` gives."""
    if len(text) > 4 * _RUN and not text.isascii():
        text = _MARKS.sub(lambda run: _ordered(run[0], "NFKD" if "K" in form else "NFD"), text)
    return unicodedata.normalize(form, text)


def _ordered(run: str, form: Literal["NFD", "NFKD"]) -> str:
    parts = "".join(unicodedata.normalize(form, character) for character in run)
    groups = groupby(parts, lambda part: unicodedata.combining(part) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)
