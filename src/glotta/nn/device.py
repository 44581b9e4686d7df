"""A translator whose search drives the torch network, so that it can run on a GPU."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from glotta.errors import OptionError
from glotta.models.file import ModelFile
from glotta.models.translator.ensemble import Ensemble
from glotta.models.translator.model import Translator
from glotta.nn.ensemble import AnyNetwork, build, right_to_left_of
from glotta.nn.export import restore_weights
from glotta.nn.network import positions_of
from glotta.search.protocol import Decoding, Floats, Ints, pad
from glotta.search.right_to_left import reversed_all


def choose_device(device: str) -> str:
    """`cpu` or `cuda`, as the user's choice and the machine allow."""
    if device not in ("auto", "cpu", "cuda"):
        raise OptionError(f"device must be auto, cpu or cuda, not {device!r}.")
    if device != "cpu" and torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise OptionError("torch finds no CUDA device here. Use --device cpu.")
    return "cpu"


def on_device(model: Translator, device: str = "cuda") -> Translator:
    """The same translator, searching and scoring through torch in float32."""
    if isinstance(model, Ensemble):
        members = [on_device(member, device) for member in model.members]
        return Ensemble(members, model.lm, model.lm_weight, threads=1)
    return _DeviceTranslator(model.file, choose_device(device))


class _DeviceTranslator(Translator):
    def __init__(self, file: ModelFile, device: str) -> None:
        super().__init__(file, threads=1)
        network = build(self.architecture)
        restore_weights(network, file)
        self._output = None  # a GPU scores the whole vocabulary at no cost
        self._module, self._device = network.requires_grad_(False).to(device), device

    def _start(self, sources: Sequence[Sequence[int]]) -> Decoding:
        return _DeviceDecoding(self._module, sources)

    def _start_right_to_left(self, sources: Sequence[Sequence[int]]) -> Decoding | None:
        backward = right_to_left_of(self._module)
        return _DeviceDecoding(backward, reversed_all(sources)) if backward else None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self._device)


class _DeviceDecoding:
    """State and memory stay on the device. Only tokens and log-probabilities cross over."""

    def __init__(self, network: AnyNetwork, sources: Sequence[Sequence[int]]) -> None:
        self._network, self._device = network, next(network.parameters()).device
        padded, lengths = pad(sources)
        tokens = self._tensor(padded)
        positions = positions_of(tokens)
        self._state, self._memory = network.encode(tokens, torch.from_numpy(lengths), positions)
        self._position = positions[0]

    def _tensor(self, array: Ints) -> Tensor:
        return torch.tensor(array, device=self._device)

    def advance(self, tokens: Ints, rows: Ints) -> Floats:
        hidden, self._state, _ = self._network.step(
            self._tensor(tokens), self._position, self._state, self._memory
        )
        self._position = self._position + 1
        return self._network.predict(hidden.flatten(0, 1)[self._tensor(rows)]).cpu().numpy()

    def select(self, texts: Ints | None, parents: Ints) -> None:
        rows = self._tensor(parents)
        self._state = [part.flatten(0, 1)[rows] for part in self._state]
        if texts is not None:
            self._memory = [part[self._tensor(texts)] for part in self._memory]
