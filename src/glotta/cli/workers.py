"""Batches in forked processes, since parsing and formatting hold the GIL."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from glotta.data.tables import Piece
from glotta.errors import GlottaError
from glotta.models.base import Model

R = TypeVar("R")

_ALONE = 3  # batches: the first loads the kernels, and a small file is not worth a fork
_MOST_PROCESSES = 16  # one process reads and writes for them all

_job: Callable[[Piece], Any]


def in_processes(
    job: Callable[[Piece], R], pieces: Iterator[Piece], model: Model
) -> Generator[R, None, None]:
    """`map(job, pieces)`, by a process for each of the model's threads where forking is safe."""
    count = min(model.threads, _MOST_PROCESSES)
    yield from map(job, islice(pieces, _ALONE if count > 1 and sys.platform == "linux" else None))
    following = list(islice(pieces, 1))
    if not following:
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(count, get_context("fork"), _start, (job, model))
    waiting: deque[Any] = deque()
    try:
        for piece in chain(following, pieces):
            waiting.append(pool.submit(_run, piece))
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise GlottaError("A worker process was killed. Try fewer --threads.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Callable[[Piece], Any], model: Model) -> None:
    from multiprocessing import parent_process

    global _job
    _job, model.threads = job, 1
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(piece: Piece) -> Any:
    return _job(piece)
