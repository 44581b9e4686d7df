"""The processes that train together under `torchrun`. A lone process is a cluster of one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor, distributed

from glotta.errors import GlottaError, OptionError


@dataclass(frozen=True)
class Cluster:
    """Process 0 leads: it decides, shows progress and writes the files."""

    rank: int = 0
    size: int = 1

    def led[T](self, decide: Callable[[], T]) -> T:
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


@contextmanager
def joined(device: str) -> Iterator[Cluster]:
    """The cluster that `torchrun`'s environment describes."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Cluster()
        return
    if device == "cuda":
        if (gpus := torch.cuda.device_count()) < int(os.environ["LOCAL_WORLD_SIZE"]):
            raise OptionError(f"Each process needs a GPU of its own. Use --nproc-per-node {gpus}.")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    ours = not distributed.is_initialized()
    if ours:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device == "cuda" else "gloo")
    try:
        yield Cluster(distributed.get_rank(), distributed.get_world_size())
    finally:
        if ours:
            distributed.destroy_process_group()
