"""The processes that train together under `torchrun`. A lone process is a cluster of one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, distributed, nn

from glotta.errors import GlottaError

T = TypeVar("T")
Forward = Callable[[], tuple[list[Tensor], list[Tensor]]]  # gives outputs, and their slopes


@dataclass(frozen=True)
class Cluster:
    """Process 0 leads: it decides, shows progress and writes the files."""

    rank: int = 0
    size: int = 1

    def led(self, decide: Callable[[], T]) -> T:
        """What the leader's `decide` returns or raises, in every process."""
        if self.size == 1:
            return decide()
        outcome: list[Any] = [None]
        try:
            outcome = [decide() if self.rank == 0 else None]
        except GlottaError as error:
            outcome = [error]
        distributed.broadcast_object_list(outcome)
        if isinstance(outcome[0], GlottaError):
            raise outcome[0]
        return cast(T, outcome[0])

    def total(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(tensor)
        return tensor

    def largest(self, *values: float) -> list[float]:
        """The largest that any process has of each value."""
        if self.size == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
        return tensor.tolist()

    def differentiator(
        self, network: nn.Module, parameters: list[nn.Parameter]
    ) -> Callable[[Forward], Tensor]:
        """A function from a forward pass to the gradient.

        The gradient is flat, and summed over the processes.
        """
        if self.size == 1:

            def alone(forward: Forward) -> Tensor:
                outputs, slope = forward()
                parts = torch.autograd.grad(outputs, parameters, slope, materialize_grads=True)
                return torch.cat([part.flatten() for part in parts])

            return alone
        parallel = nn.parallel.DistributedDataParallel(_Caller(network))

        def together(forward: Forward) -> Tensor:
            parallel.zero_grad()
            outputs, slope = parallel(forward)
            torch.autograd.backward(outputs, slope)
            return torch.cat([cast(Tensor, p.grad).flatten() for p in parameters]) * self.size

        return together


class _Caller(nn.Module):
    """Shows DistributedDataParallel a network's weights, and a forward pass that uses them."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, forward: Callable[[], T]) -> T:
        return forward()


@contextmanager
def joined(device: str) -> Iterator[Cluster]:
    """The cluster that `torchrun`'s environment describes."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Cluster()
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    ours = not distributed.is_initialized()
    if ours:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device == "cuda" else "gloo")
    try:
        yield Cluster(distributed.get_rank(), distributed.get_world_size())
    finally:
        if ours:
            distributed.destroy_process_group()
