"""A translator whose search drives the torch network, so that it can run on a GPU."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from glotta.models.file import ModelFile
from glotta.models.translator import Translator
from glotta.search.mirror import mirrored
from glotta.search.protocol import Decoding, Floats, Ints, pad
from glotta.training.architecture import Architecture
from glotta.training.committee import AnyNetwork, build, mirror_of
from glotta.training.export import restore_weights
from glotta.training.hardware import Hardware
from glotta.training.network import positions_of


def on_device(model: Translator, device: str = "cuda") -> Translator:
    """The same translator, searching and scoring through torch in float32."""
    return _DeviceTranslator(model.file, Hardware.choose(device, 1).device)


class _DeviceTranslator(Translator):
    def __init__(self, file: ModelFile, device: str) -> None:
        super().__init__(file, threads=1)
        network = build(Architecture(**file.settings["architecture"]))
        restore_weights(network, file)
        self._module, self._device = network.requires_grad_(False).to(device), device

    def _start(self, sources: Sequence[Sequence[int]]) -> Decoding:
        return _DeviceDecoding(self._module, sources)

    def _start_mirror(self, sources: Sequence[Sequence[int]]) -> Decoding | None:
        mirror = mirror_of(self._module)
        return _DeviceDecoding(mirror, mirrored(sources)) if mirror else None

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
