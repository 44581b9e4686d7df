"""The entries that a translator gives back as they were taught, as its file holds them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glotta.models.file import ModelFile


def lexicon_arrays(entries: dict[str, str]) -> dict[str, NDArray[Any]]:
    """Sources and targets by turns, one a line."""
    lines = "\n".join(text for entry in entries.items() for text in entry)
    return {"lexicon": np.frombuffer(lines.encode(), np.uint8)} if entries else {}


def read_lexicon(file: ModelFile) -> dict[str, str]:
    if "lexicon" not in file.arrays:
        return {}
    lines = file.array("lexicon", np.uint8, None).tobytes().decode().split("\n")
    return dict(zip(lines[::2], lines[1::2], strict=True))
