"""What every kind of model can do."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

from glotta.files import StrPath
from glotta.models.file import ModelFile
from glotta.threads import thread_count

_REMEMBERED = 4
_recent: dict[tuple[str, int | None], Model] = {}


class Model:
    """A loaded model: read-only, safe to share among threads, and picklable.

    A subclass builds itself from `file` and raises ModelError where the content is unsound.
    """

    kind: ClassVar[str]

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        self.file = file
        self.threads = thread_count(threads)
        self._requested_threads = threads
        self.reopen: Callable[..., Model] | None = None  # gives a built-in model again

    @classmethod
    def load(cls, model: StrPath, *, threads: int | None = None) -> Self:
        """Open a model file or a built-in model, which must be of this kind."""
        from glotta.models.loading import load_as

        return load_as(model, cls, threads)

    def save(self, path: StrPath) -> None:
        """Write the model to one file, atomically."""
        self.file.write(path)

    def info(self) -> dict[str, Any]:
        """The model's kind, size, settings and training record, ready for JSON."""
        return {
            "kind": self.kind,
            "format_version": self.file.version,
            "bytes": sum(array.nbytes for array in self.file.arrays.values()),
            **self._describe(),
            "training": self.file.record,
        }

    def _describe(self) -> dict[str, Any]:
        """The settings that are worth showing to a person."""
        return self.file.settings

    def __reduce__(self) -> tuple[Any, ...]:
        """A built-in model travels as its name, and any other as its file's content."""
        origin = self.reopen or partial(type(self), self.file)
        return _unpickled, (origin, self.file.digest, self._requested_threads)


def _unpickled(build: Callable[..., Model], digest: str, threads: int | None) -> Model:
    """A worker gets its model again with each task, so the last few are built only once."""
    key = digest, threads
    model = _recent.pop(key, None) or build(threads=threads)
    _recent[key] = model
    for old in list(_recent)[:-_REMEMBERED]:
        _recent.pop(old, None)
    return model
