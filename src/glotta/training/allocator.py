"""glibc's allocator, for tensors that are large and of ever-changing shape.

Without `keep_freed_memory`, a small network trains at 0.96 of the rate (Zen 3, one run).
"""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # mallopt's parameters


def keep_freed_memory() -> None:
    """Reuse pages rather than map fresh ones. It cannot be undone, so only the command does it."""
    if _GLIBC:
        _GLIBC.mallopt(_MMAP_MAX, 0)
        _GLIBC.mallopt(_TRIM_THRESHOLD, 2**30)


def release_free_memory() -> None:
    """Give back the holes in the heap."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
