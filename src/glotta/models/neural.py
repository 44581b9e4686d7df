"""What the translator, the chatbot and the language model share at inference."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from glotta.models.architecture import Architecture
from glotta.models.base import Model
from glotta.models.codec import Codec
from glotta.models.file import ModelFile
from glotta.models.runtime.graph import Graph
from glotta.models.runtime.network import OnnxNetwork
from glotta.text.tokenizers import UNKNOWN

_BATCH_TOKENS = 8192
_LEAST_FOR_A_THREAD = 4


class NeuralModel(Model):
    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        self.architecture = Architecture(**file.settings["architecture"])
        self.codec = Codec.read(file)
        self.network = self._network(file.settings["graphs"])
        # Only tokens that training saw in a target come out. The unknown token does only in the
        # paper's plain network.
        self.allowed = file.array("allowed", np.bool_, len(self.codec.target)).copy()
        self.allowed[UNKNOWN] &= self.architecture.plain

    def _network(self, graphs: dict[str, Graph]) -> OnnxNetwork:
        return OnnxNetwork(
            self.file,
            graphs,
            self.architecture.width,
            len(self.codec.source),
            len(self.codec.target),
        )

    def _describe(self) -> dict[str, Any]:
        arrays = self.file.arrays.values()
        settings = self.file.settings
        return {
            "weights": sum(array.size for array in arrays if array.dtype == np.int8),
            **{name: value for name, value in settings.items() if name != "graphs"},
        }

    def _in_batches[R](
        self, lengths: Sequence[int], size: int, work: Callable[[list[int]], Iterable[R]]
    ) -> list[R]:
        """Run `work` on the indexes of items of similar length. Results are in the items' order."""
        size = min(size, max(_LEAST_FOR_A_THREAD, -(-len(lengths) // self.threads)))
        order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
        batches, start = [], 0
        while start < len(order):
            count = max(1, min(size, _BATCH_TOKENS // max(1, lengths[order[start]])))
            batches.append(order[start : start + count])
            start += count
        if len(batches) > 1 and self.threads > 1:
            with ThreadPoolExecutor(self.threads) as pool:
                results = list(pool.map(work, batches))
        else:
            results = [work(batch) for batch in batches]
        found = dict(zip(order, (result for batch in results for result in batch), strict=True))
        return [found[index] for index in range(len(lengths))]
