"""Texts that a translator's file holds, one a line: its lexicon, and its sources for replay."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glotta.models.file import ModelFile


def lines_array(name: str, lines: list[str]) -> dict[str, NDArray[Any]]:
    return {name: np.frombuffer("\n".join(lines).encode(), np.uint8)} if lines else {}


def read_lines_array(file: ModelFile, name: str) -> list[str]:
    if name not in file.arrays:
        return []
    return file.array(name, np.uint8, None).tobytes().decode().split("\n")
