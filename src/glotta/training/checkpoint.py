"""A run's checkpoint: what a model file lacks for going on exactly where training stopped."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from glotta.errors import ModelError
from glotta.models.file import ModelFile, StrPath
from glotta.training.loop import Loop

KIND = "checkpoint"


def checkpoint_path(output: StrPath) -> Path:
    return Path(f"{output}.checkpoint")


def arrays_of(loop: Loop) -> dict[str, NDArray[Any]]:
    """The tensors of a run. Its random choices need none: they follow from the seed and step."""
    optimizer = loop.learner.optimizer
    tensors = {"weights": optimizer.weights, "moments": optimizer.moments, "best": loop.best}
    if loop.learner.state is not None:
        tensors["state"] = loop.learner.state
    return {name: tensor.float().cpu().numpy() for name, tensor in tensors.items()}


def restore(loop: Loop, saved: ModelFile) -> None:
    def tensor(name: str) -> torch.Tensor:
        return torch.tensor(saved.arrays[name], device=loop.best.device)

    loop.learner.optimizer.load(tensor("weights"), tensor("moments"))
    loop.best = tensor("best")
    loop.learner.state = tensor("state") if "state" in saved.arrays else None


@contextmanager
def sole_writer(output: StrPath | None) -> Iterator[None]:
    """Keep a second run away from this output path. The system frees the lock of a killed run."""
    if output is None:
        yield
        return
    target = Path(output).resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise ModelError(f"Another run is training {output}. Choose another path.") from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file
            Path(lock.lock_file).unlink()
        lock.release()
