"""The `.glotta` file: safetensors arrays, a JSON description and a checksum. No pickle."""

import hashlib
import json
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import DTypeLike, NDArray

from glotta.errors import ModelError
from glotta.files import StrPath, check_writable, starts_like_model, write_atomically

FORMAT_VERSION = 2


@dataclass(frozen=True)
class ModelFile:
    """Everything that a model is. `record` tells how it was trained and changes no answer."""

    kind: str
    settings: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    record: dict[str, Any] = field(default_factory=dict)
    version: int = FORMAT_VERSION  # each so far only adds to the one before

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """Read and check a file. Its arrays come back read-only."""
        path = Path(path)
        if not path.is_file():
            raise ModelError(f"The model {path} is not a file.")
        try:
            with safetensors.safe_open(path, framework="numpy") as opened:
                metadata = opened.metadata()
                description = json.loads(metadata["glotta"])
                version = description["format_version"]
                arrays = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
        except OSError as error:
            raise ModelError(f"Cannot read the model {path}: {error}.") from error
        except Exception as error:
            raise ModelError(_why_unreadable(path)) from error
        if version not in range(1, FORMAT_VERSION + 1):
            raise ModelError(
                f"{path} has format version {version!r}, and this glotta reads versions "
                f"1 to {FORMAT_VERSION}. Upgrade glotta."
            )
        kind, settings, record = (description.get(key) for key in ("kind", "settings", "record"))
        if metadata.get("crc32") != _checksum(metadata["glotta"], arrays) or not (
            isinstance(kind, str) and isinstance(settings, dict) and isinstance(record, dict)
        ):
            raise ModelError(f"{path} is damaged: it fails its checksum. Copy or train it again.")
        for array in arrays.values():
            array.flags.writeable = False
        return cls(kind, settings, arrays, record, version)

    def write(self, path: StrPath) -> None:
        """Write the file whole, or leave what was at `path` untouched."""
        description = json.dumps(
            {
                "format_version": self.version,
                "kind": self.kind,
                "settings": self.settings,
                "record": self.record,
            }
        )
        arrays = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        metadata = {"glotta": description, "crc32": _checksum(description, arrays)}
        write_atomically(path, safetensors.numpy.save(arrays, metadata))

    @cached_property
    def digest(self) -> str:
        """Equal for files that give the same answers and have the same record."""
        found = hashlib.sha256(json.dumps([self.kind, self.settings, self.record]).encode())
        for _, array in sorted(self.arrays.items()):
            found.update(np.ascontiguousarray(array).data)
        return found.hexdigest()

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """The named array, checked against a type and a shape in which None is any size."""
        array = self.arrays.get(name)
        if (
            array is None
            or array.dtype != dtype
            or array.ndim != len(shape)
            or any(want not in (None, have) for want, have in zip(shape, array.shape, strict=True))
        ):
            raise ModelError(f"its array {name!r} is missing or has the wrong type or shape")
        return array


def check_output(path: StrPath) -> None:
    """Refuse a path that cannot take a model, or that holds a file of another kind."""
    check_writable(path)
    target = Path(path)
    occupied = target.exists() and target.stat().st_size > 0
    if occupied and target.suffix != ".glotta" and not starts_like_model(target):
        raise ModelError(f"{path} exists and is not a model. Choose another output path.")


def _why_unreadable(path: Path) -> str:
    if path.stat().st_size == 0:
        return f"{path} is empty, so it is not a glotta model."
    if starts_like_model(path):
        return f"{path} is truncated or damaged. Copy or train it again."
    return f"{path} is not a glotta model. Give a file that `glotta train` wrote."


def _checksum(description: str, arrays: dict[str, NDArray[Any]]) -> str:
    checksum = zlib.crc32(description.encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.data, checksum)
    return f"{checksum:08x}"
