"""A lexical shortlist: the output layer scores only the tokens that a source makes plausible.

Each text has its own list, so no answer depends on its batch. The commonest tokens open every list,
and one product serves them for all texts. Axes: B texts, C common tokens, L a list, W width.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glotta.errors import ModelError
from glotta.kernels import Array, each, int16, lazy_kernel
from glotta.models.file import ModelFile
from glotta.models.runtime.dot import BLOCK, dot
from glotta.models.runtime.graph import MASKED, Graph
from glotta.models.runtime.network import NetworkDecoding, Session
from glotta.models.runtime.weights import packed
from glotta.search.protocol import Floats, Ints, pad
from glotta.text.tokenizers import END

_PAD_TO = 64  # so that sums over a list round alike in every batch


@dataclass(frozen=True)
class Shortlist:
    """Source token `i` brings itself and `tokens[bounds[i] : bounds[i + 1]]`."""

    common: NDArray[np.int32]  # the end mark is the first
    bounds: NDArray[np.int32]
    tokens: NDArray[np.uint16]

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {f"shortlist.{name}": array for name, array in vars(self).items()}

    @classmethod
    def read(cls, file: ModelFile, size: int) -> Self | None:
        if "shortlist.common" not in file.arrays:
            return None
        common = file.array("shortlist.common", np.int32, None)
        bounds = file.array("shortlist.bounds", np.int32, size + 1)
        tokens = file.array("shortlist.tokens", np.uint16, None)
        rising = (np.diff(bounds, prepend=0, append=len(tokens)) >= 0).all()
        inside = common.min() >= 0 and max(common.max(), tokens.max(initial=0)) < size
        if not (rising and inside and common[0] == END and len(common) <= size):
            raise ModelError("its shortlist does not fit its vocabulary")
        return cls(common, bounds, tokens)


class ShortlistLayer:
    """Stands in for a `predict` graph that is one product and a softmax."""

    def __init__(self, shortlist: Shortlist, file: ModelFile, allowed: NDArray[np.bool_]) -> None:
        predict: Graph = file.settings["graphs"]["predict"]
        product, softmax = predict["nodes"]
        _, (_, weight, bias), (peak,), logits = product
        matrix, scale = packed(file, weight)
        offsets = file.array(bias, np.float32, len(matrix))
        common = shortlist.common
        part: dict[str, Array] = {
            weight: matrix[common],
            f"{weight}.scale": scale[common],
            bias: offsets[common],
        }
        self._common = Session(
            Graph(inputs=predict["inputs"], nodes=[product], outputs=logits),
            replace(file, arrays=part),
        )
        self._softmax = Session(Graph(inputs=logits, nodes=[softmax], outputs=softmax[3]), file)
        if spare := -matrix.shape[1] % BLOCK:
            matrix = np.pad(matrix, [(0, 0), (0, spare)])
        self._weights = matrix, scale, offsets, np.float32(peak / 127)
        self._shortlist, self._listable = shortlist, allowed.copy()
        self._listable[common] = False

    def lists(self, sources: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
        """The tokens that each source may put out (B, L), and how many there are."""
        own = self._shortlist
        return _lists(*pad(sources), own.common, own.bounds, own.tokens, self._listable)

    def log_probs(self, hidden: Floats, texts: Ints, lists: Ints, sizes: Ints) -> Floats:
        """For each hidden vector, its text's list, normalised over that list."""
        logits = _logits(hidden, self._common(hidden)[0], texts, lists, sizes, *self._weights)
        return self._softmax(logits)[0]


class ShortlistDecoding:
    """A decoding whose tokens are places in `lists`."""

    def __init__(
        self, decoding: NetworkDecoding, layer: ShortlistLayer, sources: Sequence[Sequence[int]]
    ) -> None:
        self._decoding, self._layer = decoding, layer
        self.lists, self._sizes = layer.lists(sources)
        self._texts = np.arange(len(sources), dtype=np.int64)

    def advance(self, tokens: Ints, rows: Ints) -> Floats:
        hidden = self._decoding.step_rows(self.lists[self._texts[:, None], tokens], rows)
        texts = self._texts[rows // tokens.shape[1]]
        return self._layer.log_probs(hidden, texts, self.lists, self._sizes)

    def select(self, texts: Ints | None, parents: Ints) -> None:
        self._decoding.select(texts, parents)
        if texts is not None:
            self._texts = self._texts[texts]


@lazy_kernel(lambda sources, *_: 2e-4 * sources.size)
def _lists(
    sources: Ints, lengths: Ints, common: Array, bounds: Array, tokens: Array, listable: Array
) -> tuple[Ints, Ints]:
    lists = np.empty((len(sources), len(listable) + _PAD_TO), np.int64)
    sizes = np.zeros(len(sources), np.int64)
    for text in range(len(sources)):
        free, size = listable.copy(), len(common)
        for place in each(size):
            lists[text, place] = common[place]
        for source in sources[text, : lengths[text]]:
            for entry in range(bounds[source] - 1, bounds[source + 1]):
                token = source if entry < bounds[source] else tokens[entry]
                if free[token]:
                    lists[text, size], free[token] = token, False
                    size += 1
        sizes[text] = size
    lists = lists[:, : -(-sizes.max() // _PAD_TO) * _PAD_TO].copy()
    for text in range(len(sources)):
        lists[text, sizes[text] :] = END
    return lists, sizes


@lazy_kernel(
    lambda hidden, common, _, lists, *__: 5e-6 * (len(hidden) * lists.shape[1] - common.size)
)
def _logits(
    hidden: Floats,
    common: Floats,
    texts: Ints,
    lists: Ints,
    sizes: Ints,
    matrix: NDArray[np.int8],
    scale: Floats,
    offsets: Floats,
    unit: np.float32,
) -> Floats:
    """The common logits, then each row's own, with `hidden` rounded as for any other product."""
    logits = np.full((len(hidden), lists.shape[1]), np.float32(MASKED))
    rounded = np.zeros(matrix.shape[1], np.int16)
    for row in range(len(hidden)):
        for i in each(hidden.shape[1]):
            rounded[i] = int16(min(max(np.rint(hidden[row, i] / unit), -128), 127))
        for place in each(common.shape[1]):
            logits[row, place] = common[row, place]
        for place in range(common.shape[1], sizes[texts[row]]):
            token = lists[texts[row], place]
            total = np.float32(dot(rounded, matrix[token]))
            logits[row, place] = total * unit * scale[token] + offsets[token]
    return logits
