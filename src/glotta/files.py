"""Writing a file whole or not at all."""

import io
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from glotta.errors import ModelError

StrPath = str | os.PathLike[str]

_LARGE_WRITE = 1 << 19


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` in one step, so that no reader sees a part of it."""
    target = Path(path).resolve()
    _refuse_special(target, path)
    partial = _partial_path(target)

    class Partial(io.FileIO):
        def write(self, content: Any) -> int:
            with blaming(path):  # here, since the caller may be writing other files too
                count = super().write(content)
                if sys.platform == "linux" and count >= _LARGE_WRITE:
                    # Start the disk on it now, so that the final fsync has little to wait for.
                    os.posix_fadvise(
                        self.fileno(), self.tell() - count, count, os.POSIX_FADV_DONTNEED
                    )
                return count

    try:
        with blaming(path), io.BufferedWriter(Partial(partial, "x")) as file:
            if target.exists():
                with suppress(PermissionError):  # not every file system has modes
                    shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        with blaming(path):
            partial.replace(target)
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def blaming(path: StrPath) -> Iterator[None]:
    """Report a failure of the disk as one to write `path`."""
    try:
        yield
    except BrokenPipeError:  # of standard output
        raise
    except OSError as error:
        raise ModelError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def write_atomically(path: StrPath, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def check_writable(path: StrPath) -> None:
    """Refuse, before any work is done, a path that `write_atomically` could not write."""
    target = Path(path).resolve()
    probe = _partial_path(target)
    with blaming(path):
        _refuse_special(target, path)
        probe.touch()
        probe.unlink(missing_ok=True)


def _refuse_special(target: Path, shown: StrPath) -> None:
    if target.exists() and not target.is_file():
        raise ModelError(f"Cannot write {shown}: it is a folder or a device. Name a file.")


def _partial_path(target: Path, tag: str = "") -> Path:
    name = zlib.crc32(os.fsencode(target.name))
    return target.with_name(f".glotta-{name:08x}-{tag or secrets.token_hex(4)}.partial")


def remove_partials(path: StrPath) -> None:
    """Remove what killed writers of `path` left. No one else may be writing it."""
    pattern = _partial_path(Path(path).resolve(), "*")
    for partial in pattern.parent.glob(pattern.name):
        partial.unlink(missing_ok=True)


def starts_like_model(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(64)
    return b'{"__metadata__":{' in start and (b'"glotta"' in start or b'"crc32"' in start)
