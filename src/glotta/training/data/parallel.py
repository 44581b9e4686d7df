"""Tokenising a large corpus on several cores."""

import multiprocessing
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_inherited: list[Callable[[Any], Any]] = []  # in a worker: its function


def forked_map(function: Callable[[T], R], items: Iterable[T], processes: int) -> Iterator[R]:
    """`map`, with a few items under way at a time.

    Only Linux gets more than one process. Elsewhere a worker would run the user's script again.
    """
    if processes == 1 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        yield from map(function, items)
        return
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(processes, context, _inherited.append, (function,)) as pool:
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(pool.submit(_call, item))
            if len(waiting) > 2 * processes:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _call(item: Any) -> Any:
    return _inherited[-1](item)
