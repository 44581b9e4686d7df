"""How many threads a job uses, and what a fork must wait for."""

import os
import sys
import threading
import time
from typing import Any

from glotta.errors import require_between

MAX_THREADS = 1024


def thread_count(requested: int | None = None) -> int:
    """The requested number, or else the number of cores that this process may use."""
    if requested is not None:
        require_between("threads", requested, 1, MAX_THREADS)
        return requested
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


# Re-entrant locks that a child could never take if another thread held them. A thread that takes
# several does so in this order.
held_at_fork: list[Any] = []


class _NoFork:
    """A block that a fork waits for, as it holds locks that a child could never release.

    Any number of threads may be in such blocks at once. The blocks may not be nested.
    """

    def __init__(self) -> None:
        self._gate = threading.RLock()
        self._inside: set[int] = set()
        self._held: list[Any] = []
        if hasattr(os, "register_at_fork"):
            done = self._release
            os.register_at_fork(before=self._drain, after_in_parent=done, after_in_child=done)

    def __enter__(self) -> None:
        with self._gate:
            self._inside.add(threading.get_ident())

    def __exit__(self, *_: object) -> None:
        self._inside.discard(threading.get_ident())

    def _drain(self) -> None:
        self._gate.acquire()
        while self._inside - {threading.get_ident()}:
            time.sleep(0.0005)
        for lock in held_at_fork:
            lock.acquire()
            self._held.append(lock)

    def _release(self) -> None:
        while self._held:
            self._held.pop().release()
        self._gate.release()


no_fork = _NoFork()
