"""A run's checkpoint: what a model file lacks for going on exactly where training stopped."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from glotta.errors import DataError, ModelError
from glotta.files import StrPath, remove_partials
from glotta.models.file import ModelFile
from glotta.training.loop import Loop

_KIND = "checkpoint"


def checkpoint_path(output: StrPath) -> Path:
    return Path(f"{output}.checkpoint")


def read(path: Path, kind: str, fingerprint: str) -> ModelFile:
    """The checkpoint of a run of this kind on this data."""
    saved = ModelFile.read(path)
    if saved.kind != _KIND or saved.settings.get("kind") != kind:
        raise ModelError(f"{path} is not the checkpoint of a {kind}.")
    if "state" not in saved.settings:
        raise ModelError(f"{path} is from another release. Train its model further with --from.")
    if saved.settings["data"] != fingerprint:
        raise DataError(
            f"The data has changed since {path} was written. Resume with the earlier data, "
            "or leave out --resume; --from trains a saved model on new data."
        )
    return saved


def write(output: StrPath | None, loop: Loop) -> None:
    """Random choices need no saving: they follow from the seed and the step."""
    if output is None:
        return
    optimizer = loop.trainer.optimizer
    tensors = {"weights": optimizer.weights, "moments": optimizer.moments, "best": loop.best}
    if loop.trainer.carried is not None:
        tensors["carried"] = loop.trainer.carried
    arrays = {name: tensor.float().cpu().numpy() for name, tensor in tensors.items()}
    state = replace(loop.state, earlier_seconds=loop.schedule.seconds())
    settings = loop.plan.settings() | {"state": asdict(state)}
    ModelFile(_KIND, settings, loop.plan.arrays() | arrays).write(checkpoint_path(output))


def restore(loop: Loop, saved: ModelFile) -> None:
    def tensor(name: str) -> torch.Tensor:
        return torch.tensor(saved.arrays[name], device=loop.best.device)

    loop.trainer.optimizer.load(tensor("weights"), tensor("moments"))
    loop.best = tensor("best")
    loop.trainer.carried = tensor("carried") if "carried" in saved.arrays else None


@contextmanager
def sole_writer(output: StrPath | None) -> Iterator[None]:
    """Keep a second run away from this output path. The system frees the lock of a killed run."""
    if output is None:
        yield
        return
    target = Path(output).resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise ModelError(f"Another run is training {output}. Choose another path.") from error
    try:
        remove_partials(output)
        remove_partials(checkpoint_path(output))
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file
            Path(lock.lock_file).unlink()
        lock.release()
