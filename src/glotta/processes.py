"""Batches in forked processes, since parsing, tokenising and formatting hold the GIL."""

import gc
import mmap
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from itertools import chain, cycle, islice
from typing import Any

from glotta.errors import GlottaError

_MOST_PROCESSES = 16  # one process reads and writes for them all

_SLOT_BYTES = 8 << 20

_job: Callable[[Any], Any]
_slots: list[mmap.mmap]  # shared memory, since a pipe stalls its writer every 64 kB


def forked_map[T, R](
    job: Callable[[T], R],
    items: Iterable[T],
    processes: int,
    alone: int = 0,
    in_each: Callable[[], object] = tuple,
) -> Generator[R]:
    """`map`, by this process for the first `alone` items, then by workers that first run `in_each`.

    Only Linux gets workers. Elsewhere each would run the user's script again.
    """
    count, pieces = min(processes, _MOST_PROCESSES), iter(items)
    yield from map(job, islice(pieces, alone if count > 1 and sys.platform == "linux" else None))
    following = list(islice(pieces, 1))
    if not following:
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import current_process, get_context

    if current_process().daemon:  # it may have no children
        yield from map(job, chain(following, pieces))
        return
    slots = [mmap.mmap(-1, _SLOT_BYTES) for _ in range(3 * count)]
    pool = ProcessPoolExecutor(count, get_context("fork"), _start, (job, in_each, slots))
    waiting: deque[tuple[mmap.mmap, Any]] = deque()
    try:
        for piece, (number, slot) in zip(chain(following, pieces), cycle(enumerate(slots))):
            waiting.append((slot, pool.submit(_run, number, _put(piece, slot))))
            if len(waiting) == len(slots):
                oldest, future = waiting.popleft()
                yield _get(future.result(), oldest)
        for slot, future in waiting:
            yield _get(future.result(), slot)
    except BrokenProcessPool:
        raise GlottaError("A worker process was killed. Try fewer --threads.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(
    job: Callable[[Any], Any], in_each: Callable[[], object], slots: list[mmap.mmap]
) -> None:
    from multiprocessing import parent_process

    global _job, _slots
    _job, _slots = job, slots
    in_each()
    gc.freeze()  # a collection would copy every page of the parent's objects
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(number: int, sent: bytes | None) -> bytes | None:
    return _put(_job(_get(sent, _slots[number])), _slots[number])


def _put(value: object, slot: mmap.mmap) -> bytes | None:
    """Leave a value in a slot, or else return it for the pipe."""
    slot.seek(0)
    try:
        pickle.dump(value, slot, protocol=5)
    except ValueError:  # it does not fit
        return pickle.dumps(value, protocol=5)
    return None


def _get(sent: bytes | None, slot: mmap.mmap) -> Any:
    return pickle.loads(slot if sent is None else sent)
