"""Work runs in threads, and requests that wait for the same work share a batch."""

import asyncio
import math
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from glotta.server.limits import overloaded

Work = Callable[..., Sequence[Any]]  # from a list of items, and options, to an answer for each

_LONG = 2000  # a job that costs more does not hold up the others
_BATCH_COST = 6000
_COST_OF_AN_ITEM = 20
_MOST_WAITING = {"short": 100_000, "long": 1_000_000}
_GATHERING_SECONDS = 0.003


@dataclass(eq=False)
class _Job:
    key: tuple[Work, tuple[Hashable, ...]]
    items: list[Any]
    cost: int
    answer: asyncio.Future[Sequence[Any]]


class Batcher:
    """A job's cost is about its count of characters. Long jobs have a thread of their own."""

    def __init__(self, threads: int) -> None:
        self._short = _Lane(threads, _MOST_WAITING["short"])
        self._long = _Lane(1, _MOST_WAITING["long"])

    async def run(
        self, work: Work, items: list[Any], *options: Hashable, cost: int | None = None
    ) -> Sequence[Any]:
        if cost is None:
            cost = sum(map(len, items)) + _COST_OF_AN_ITEM * len(items)
        job = _Job((work, options), items, cost, asyncio.get_running_loop().create_future())
        lane = self._long if cost > _LONG else self._short
        lane.add(job)
        try:
            return await job.answer
        except asyncio.CancelledError:
            lane.drop(job)
            raise

    async def alone(self, work: Callable[[], Any], cost: int) -> Any:
        """The result of work that shares no batch."""
        return (await self.run(lambda _: [work()], [None], cost=cost))[0]


class _Lane:
    """All but the work itself runs on the event loop, so nothing here needs a lock."""

    def __init__(self, threads: int, most_waiting: int) -> None:
        self._pool, self._threads = ThreadPoolExecutor(threads), threads
        self._most_waiting = most_waiting
        self._waiting: list[_Job] = []
        self._workers: set[asyncio.Task[None]] = set()
        self._busy = 0  # jobs that are being worked on
        self._crowded = False

    def add(self, job: _Job) -> None:
        if self._waiting and job.cost + sum(j.cost for j in self._waiting) > self._most_waiting:
            raise overloaded()
        self._waiting.append(job)
        if len(self._workers) < self._threads:
            self._workers.add(asyncio.create_task(self._work()))

    def drop(self, job: _Job) -> None:
        """Nobody wants its answer any more. Work that has begun runs to its end."""
        self._waiting = [other for other in self._waiting if other is not job]

    async def _work(self) -> None:
        try:
            while self._waiting:
                # Under load, the clients that were just answered are about to ask again.
                count = 0
                while self._crowded and count < len(self._waiting) < 32:
                    count = len(self._waiting)
                    await asyncio.sleep(_GATHERING_SECONDS)
                if batch := self._take():
                    self._crowded = len(batch) + len(self._waiting) > 2
                    self._busy += len(batch)
                    await self._answer(batch)
                    self._busy -= len(batch)
        finally:
            self._workers -= {asyncio.current_task()}

    def _take(self) -> list[_Job]:
        """The oldest job and others like it, up to one thread's share of all that there are."""
        alike = [job for job in self._waiting if job.key == self._waiting[0].key]
        batch, cost = list[_Job](), 0
        for job in alike[: math.ceil((len(self._waiting) + self._busy) / self._threads)]:
            if batch and cost + job.cost > _BATCH_COST:
                break
            batch.append(job)
            cost += job.cost
        self._waiting = [job for job in self._waiting if job not in batch]
        return batch

    async def _answer(self, batch: list[_Job]) -> None:
        (work, options), items = batch[0].key, [item for job in batch for item in job.items]
        try:
            loop = asyncio.get_running_loop()
            answers = await loop.run_in_executor(self._pool, work, items, *options)
        except Exception as error:
            if len(batch) > 1:  # only the request that is at fault may fail
                for job in batch:
                    await self._answer([job])
            elif not batch[0].answer.done():
                batch[0].answer.set_exception(error)
            return
        for job in batch:
            own, answers = answers[: len(job.items)], answers[len(job.items) :]
            if not job.answer.done():
                job.answer.set_result(own)
