"""How many threads a job uses."""

import os
import sys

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
