"""Between the torch network and the graphs and int8 weights of a model file.

torch's own ONNX exporters are not used: one freezes the encoder's length and takes seconds, and
the other is deprecated. A recorded graph holds no sizes, so it runs at any shape.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.overrides import TorchFunctionMode

from glotta.models.file import ModelFile
from glotta.models.runtime.graph import Graph
from glotta.models.runtime.weights import pack, unpack
from glotta.training.network import Network, positions_of


class _Recorder(TorchFunctionMode):
    """Notes each operator that runs, with the names of the tensors that pass through it."""

    def __init__(self, named: dict[str, Tensor]) -> None:
        super().__init__()
        self.names = {id(tensor): name for name, tensor in named.items()}
        self.nodes: list[list[Any]] = []
        self._alive: list[Tensor] = []  # so that no id is used twice

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = func(*args)
        outputs = [result] if isinstance(result, Tensor) else list(result)
        names = [f"v{len(self._alive) + index}" for index in range(len(outputs))]
        inputs = [self.names[id(arg)] for arg in args if isinstance(arg, Tensor)]
        constants = [arg for arg in args if not isinstance(arg, Tensor)]
        self.nodes.append([func.__name__, inputs, constants, names])
        self.names.update(zip(map(id, outputs), names, strict=True))
        self._alive += outputs
        return result


def _record(network: Network, inputs: dict[str, Tensor], run: Callable[[], list[Tensor]]) -> Graph:
    with _Recorder(network.state_dict(keep_vars=True) | inputs) as recorder:
        outputs = run()
    names = [recorder.names[id(output)] for output in outputs]
    return {"inputs": list(inputs), "nodes": recorder.nodes, "outputs": names}


@torch.no_grad()
def graphs(network: Network) -> dict[str, Graph]:
    """The network's `encode`, `step` and `predict`, as recorded graphs."""
    tokens, lengths = torch.zeros((1, 1), dtype=torch.int64), torch.ones(1, dtype=torch.int64)
    positions, state = positions_of(tokens), network.blank_state(1)
    memory: list[Tensor] = []
    found = {}

    def encode() -> list[Tensor]:
        first_state, memory[:] = network.encode(tokens, lengths, positions)
        return first_state + memory

    def step() -> list[Tensor]:
        hidden, new_state, attention = network.step(tokens, positions, state, memory)
        return [hidden, *new_state, *attention]

    if network.encoder:
        inputs = {"tokens": tokens, "lengths": lengths, "positions": positions}
        found["encode"] = _record(network, inputs, encode)
    inputs = {"tokens": tokens, "positions": positions}
    inputs |= {f"state{index}": part for index, part in enumerate(state)}
    inputs |= {f"memory{index}": part for index, part in enumerate(memory)}
    found["step"] = _record(network, inputs, step)
    found["predict"] = _record(network, {"hidden": state[0]}, lambda: [network.predict(state[0])])
    return found


def packed_weights(network: Network) -> dict[str, NDArray[Any]]:
    """The network's weights as a model file stores them."""
    arrays: dict[str, NDArray[Any]] = {}
    for name, weight in network.state_dict().items():
        arrays |= pack(name, weight.numpy())
    return arrays


@torch.no_grad()
def restore_weights(network: Network, file: ModelFile) -> None:
    """Fill a network from a model file. Rows for tokens added since then keep their fresh start."""
    for name, weight in network.state_dict().items():
        stored = torch.tensor(unpack(file, name))
        weight[: len(stored)] = stored
