"""A stored network behind the search's step protocol.

Axes: B texts, K hypotheses for each, S source tokens, W width, V target vocabulary.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from glotta.errors import ModelError
from glotta.models.file import ModelFile
from glotta.models.runtime.graph import Graph, to_onnx
from glotta.search.protocol import Floats, Ints, pad
from glotta.text.tokenizers import END
from glotta.threads import no_fork

# Sources are padded to a multiple of the widest vector register. Sums over them then round alike
# in every batch, and int8 rounding has no difference to amplify.
_PAD_TO = 16
_MAX_STATE = 1 << 20


class Session:
    """One graph. It runs on the calling thread, so it has no pool that a fork could lose."""

    def __init__(self, graph: Graph, file: ModelFile, planned: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = planned  # one allocation a run, for shapes that recur
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        model, self._outputs = to_onnx(graph, file)
        self._inputs = graph["inputs"]
        with no_fork:
            self._session = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        # The Python wrapper checks again what the session inside it checks, at every step.
        self._run = getattr(self._session, "_sess", self._session).run

    def __call__(self, *inputs: NDArray[Any]) -> list[Floats]:
        feed = dict(zip(self._inputs, inputs, strict=True))
        with no_fork:  # ONNX Runtime locks its allocator, without the GIL
            outputs: list[Floats] = self._run(self._outputs, feed, None)
        return outputs


class OnnxNetwork:
    """Three graphs of a model file: `encode` (if it has an encoder), `step` and `predict`."""

    def __init__(
        self,
        file: ModelFile,
        graphs: dict[str, Graph],
        width: int,
        source_size: int,
        target_size: int,
    ) -> None:
        self.state_parts = sum(name.startswith("state") for name in graphs["step"]["inputs"])
        self.width = width
        if self.width * self.state_parts > _MAX_STATE:
            raise ModelError("its state is impossibly large")
        try:
            self.encode = Session(graphs["encode"], file) if "encode" in graphs else None
            self.step = Session(graphs["step"], file, planned=True)
            self.predict = Session(graphs["predict"], file)
            trial = self.start([[source_size - 1, END]] * 2)
            log_probs = trial.log_probs(trial.step(np.full((2, 1), target_size - 1))[:, 0])
            trial.select(None, np.array([[0, 0], [1, 1]]))
            trial.step(np.full((2, 2), END))
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(f"its network does not run ({error})") from error
        if log_probs.shape != (2, target_size) or not np.isfinite(log_probs).all():
            raise ModelError("its network does not give a probability for each token")

    def start(self, sources: Sequence[Sequence[int]]) -> NetworkDecoding:
        """Begin one hypothesis for each source. A language model only counts the sources."""
        if self.encode is None:
            blank = np.zeros((len(sources), 1, self.width), np.float32)
            return NetworkDecoding(self, [blank] * self.state_parts, [])
        tokens, lengths = pad(sources, _PAD_TO)
        positions = np.arange(tokens.shape[1], dtype=np.float32)[:, None]
        outputs = self.encode(tokens, lengths.astype(np.int32), positions)
        return NetworkDecoding(self, outputs[: self.state_parts], outputs[self.state_parts :])


class NetworkDecoding:
    """One batch on its way through a network. Its arrays are replaced, never changed in place."""

    def __init__(self, network: OnnxNetwork, state: list[Floats], memory: list[Floats]) -> None:
        self._network = network
        self.state = state  # each (B, K, W)
        self._memory = memory  # each (B, ...), shared by the hypotheses of a text
        self._position = 0
        self.attention: Floats | None = None  # (B, heads, K, S) of the last step

    def step(self, tokens: Ints) -> Floats:
        position = np.array([self._position], np.float32)
        hidden, *rest = self._network.step(tokens, position, *self.state, *self._memory)
        if self._memory:
            self.attention = rest.pop()
        self.state = rest
        self._position += 1
        return hidden

    def log_probs(self, hidden: Floats) -> Floats:
        return self._network.predict(hidden)[0]

    def step_rows(self, tokens: Ints, rows: Ints) -> Floats:
        hidden = self.step(tokens).reshape(tokens.size, -1)
        return hidden if len(rows) == len(hidden) else hidden.take(rows, axis=0)

    def advance(self, tokens: Ints, rows: Ints) -> Floats:
        return self.log_probs(self.step_rows(tokens, rows))

    def select(self, texts: Ints | None, parents: Ints) -> None:
        self.state = [part.reshape(-1, part.shape[2]).take(parents, axis=0) for part in self.state]
        if texts is not None:
            self._memory = [part.take(texts, axis=0) for part in self._memory]
