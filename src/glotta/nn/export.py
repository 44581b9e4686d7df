"""Between the torch network and the graphs and int8 weights of a model file.

torch's own ONNX exporters are not used: one freezes the encoder's length and takes seconds, and
the other is deprecated. A recorded graph holds no sizes, so it runs at any shape.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.overrides import TorchFunctionMode

from glotta.models.file import ModelFile
from glotta.models.runtime.graph import Graph
from glotta.models.runtime.weights import pack, unpack
from glotta.nn.batch import Batch
from glotta.nn.ensemble import AnyNetwork, right_to_left_of
from glotta.nn.network import positions_of

_PRODUCTS = "linear", "read_source"
_LEAST_PEAK = 1e-3
_LEAST_INT8_WIDTH = 192


class _Recorder(TorchFunctionMode):
    """Notes each operator that runs, with the names of the tensors that pass through it."""

    def __init__(self, named: dict[str, Tensor], peaks: dict[str, float]) -> None:
        super().__init__()
        self._peaks = peaks
        self.names = {id(tensor): name for name, tensor in named.items()}
        self.nodes: list[list[Any]] = []
        self._alive: list[Tensor] = []  # so that no id is used twice

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if kwargs:
            raise TypeError(f"A graph cannot record the keyword arguments of {func.__name__}.")
        result = func(*args)
        outputs = [result] if isinstance(result, Tensor) else list(result)
        names = [f"v{len(self._alive) + index}" for index in range(len(outputs))]
        inputs = [self.names[id(arg)] for arg in args if isinstance(arg, Tensor)]
        constants = [arg for arg in args if not isinstance(arg, Tensor)]
        self.nodes.append([func.__name__, inputs, constants, names])
        if func.__name__ in _PRODUCTS:
            peak = float(args[0].abs().max())
            self._peaks[inputs[-1]] = max(self._peaks.get(inputs[-1], _LEAST_PEAK), peak)
        self.names.update(zip(map(id, outputs), names, strict=True))
        self._alive += outputs
        return result


def functions(network: AnyNetwork) -> dict[str, Callable[..., list[Tensor]]]:
    """What each graph computes, from a flat list of tensors to another."""
    parts = len(network.blank_state(1))

    def encode(tokens: Tensor, lengths: Tensor, positions: Tensor) -> list[Tensor]:
        state, memory = network.encode(tokens, lengths, positions)
        return state + memory

    def step(tokens: Tensor, position: Tensor, *rest: Tensor) -> list[Tensor]:
        hidden, state, attention = network.step(tokens, position, [*rest[:parts]], [*rest[parts:]])
        return [hidden, *state, *attention]

    def predict(hidden: Tensor) -> list[Tensor]:
        return [network.predict(hidden)]

    graphs = (encode, step, predict) if network.shape.encoder_depth else (step, predict)
    return {function.__name__: function for function in graphs}


def graphs(network: AnyNetwork, batches: Sequence[Batch]) -> dict[str, Any]:
    """The network's functions as recorded graphs; under `mirror`, the right-to-left members'."""
    found: dict[str, Any] = _recorded(network, batches)
    if backward := right_to_left_of(network):
        found["mirror"] = _recorded(backward, map(Batch.right_to_left, batches))
    return found


def try_recording(network: AnyNetwork) -> None:
    """Fail before training, not after it, if the network does what a graph cannot hold."""
    tokens = np.zeros((1, 1), np.int64)
    encoded = (tokens, np.ones(1, np.int64)) if network.shape.encoder_depth else (None, None)
    graphs(network, [Batch(tokens, tokens, 0, *encoded)])


@torch.no_grad()
def _recorded(network: AnyNetwork, batches: Iterable[Batch]) -> dict[str, Graph]:
    """Each product notes the largest input that it met in `batches`, which sets its int8 scale."""
    run, weights = functions(network), network.state_dict(keep_vars=True)
    found: dict[str, Graph] = {}
    peaks: dict[str, float] = {}

    def record(name: str, **inputs: Tensor) -> list[Tensor]:
        with _Recorder(weights | inputs, peaks) as recorder:
            outputs = run[name](*inputs.values())
        names = [recorder.names[id(output)] for output in outputs]
        found[name] = {"inputs": list(inputs), "nodes": recorder.nodes, "outputs": names}
        return outputs

    for batch in batches:
        inputs, state = torch.from_numpy(batch.inputs), network.blank_state(len(batch.inputs))
        parts, memory = len(state), list[Tensor]()
        if batch.sources is not None:
            source, lengths = torch.from_numpy(batch.sources), torch.tensor(batch.source_lengths)
            both = record("encode", tokens=source, lengths=lengths, positions=positions_of(source))
            state, memory = both[:parts], both[parts:]
        for tokens, position in zip(inputs.split(1, dim=1), positions_of(inputs), strict=True):
            named = {f"state{i}": part for i, part in enumerate(state)}
            named |= {f"memory{i}": part for i, part in enumerate(memory)}
            hidden, *rest = record("step", tokens=tokens, positions=position, **named)
            state = rest[:parts]
            record("predict", hidden=hidden[hidden.abs().amax((1, 2)).argmax()])
    for graph in found.values():
        for node in graph["nodes"]:
            operator, names, constants, _ = node
            if operator == "linear":
                constants.append(peaks[names[-1]])
            elif constants == ["lstm"] and network.shape.width >= _LEAST_INT8_WIDTH:
                node[0], node[2] = "read_source_int8", [peaks[names[-1]]]
    return found


def packed_weights(network: AnyNetwork) -> dict[str, NDArray[Any]]:
    """The network's weights as a model file stores them."""
    arrays: dict[str, NDArray[Any]] = {}
    for name, weight in network.state_dict().items():
        arrays |= pack(name, weight.numpy())
    return arrays


@torch.no_grad()
def restore_weights(network: AnyNetwork, file: ModelFile) -> None:
    """Fill a network from a model file. Rows for tokens added since then keep their fresh start."""
    for name, weight in network.state_dict().items():
        stored = torch.tensor(unpack(file, name))
        weight[: len(stored)] = stored
