"""What every kind of model can do."""

from typing import Any, ClassVar

from glotta.models.file import FORMAT_VERSION, ModelFile, StrPath
from glotta.threads import thread_count


class Model:
    """A loaded model: read-only, safe to share among threads, and picklable.

    A subclass builds itself from `file` and raises ModelError where the content is unsound.
    """

    kind: ClassVar[str]

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        self.file = file
        self.threads = thread_count(threads)
        self._requested_threads = threads

    def save(self, path: StrPath) -> None:
        """Write the model to one file, atomically."""
        self.file.write(path)

    def info(self) -> dict[str, Any]:
        """The model's kind, size, settings and training record, ready for JSON."""
        return {
            "kind": self.kind,
            "format_version": FORMAT_VERSION,
            "bytes": sum(array.nbytes for array in self.file.arrays.values()),
            **self._describe(),
            "training": self.file.record,
        }

    def _describe(self) -> dict[str, Any]:
        """The settings that are worth showing to a person."""
        return self.file.settings

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self._requested_threads)
