"""The first pass over the data: a sample, a fingerprint and the part to hold out."""

import heapq
import random
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

Record = tuple[str, ...]  # a line; a source and its target; or the turns of a conversation

_SAMPLE_RECORDS = 150_000
_SAMPLE_CHARACTERS = 2_000
_HELD_OUT_SHARE = 0.04
_MOST_HELD_OUT = 600
_KEYS_KEPT = int(_MOST_HELD_OUT / _HELD_OUT_SHARE)


@dataclass(frozen=True)
class CorpusStatistics:
    count: int
    fingerprint: str
    sample: list[Record]
    lowest_keys: list[int]
    languages: tuple[str, ...] = ()  # of a source and its target, if the files name them

    def held_out_keys(self, at_least: int) -> frozenset[int]:
        """The keys of the records to validate on: none with fewer distinct sources than given."""
        distinct = len(self.lowest_keys)
        count = round(distinct * _HELD_OUT_SHARE) if distinct >= at_least else 0
        return frozenset(self.lowest_keys[:count])


def key_of(record: Record) -> int:
    """A hash of the source, so that all records with one source fall on one side of the split."""
    return zlib.crc32("\n".join(record[:-1] or record).casefold().encode())


def gather_statistics(records: Iterable[Record]) -> CorpusStatistics:
    """Read the records once, in bounded memory."""
    generator = random.Random(0)
    sample: list[Record] = []
    heap: list[int] = []  # the lowest keys, negated
    in_heap: set[int] = set()
    checksum = count = 0
    for count, record in enumerate(records, 1):
        checksum = zlib.crc32("\0".join([*record, ""]).encode(), checksum)
        place = count - 1 if count <= _SAMPLE_RECORDS else int(generator.random() * count)
        if place < _SAMPLE_RECORDS:
            sample[place : place + 1] = [tuple([text[:_SAMPLE_CHARACTERS] for text in record])]
        key = key_of(record)
        if key and key not in in_heap and (len(heap) < _KEYS_KEPT or -key > heap[0]):
            in_heap.add(key)
            heapq.heappush(heap, -key)
            if len(heap) > _KEYS_KEPT:
                in_heap.remove(-heapq.heappop(heap))
    return CorpusStatistics(count, f"{count}-{checksum:08x}", sample, sorted(in_heap))
