"""Where training runs: the device, its fastest number type, and the worker threads."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch

from glotta.nn.device import choose_device
from glotta.threads import thread_count

_BFLOAT16_CUDNN = 91300  # 9.13: the first whose cells torch runs in bfloat16


@dataclass(frozen=True)
class Hardware:
    device: str
    dtype: torch.dtype
    threads: int

    @classmethod
    def choose(cls, device: str, threads: int | None) -> Self:
        if choose_device(device) == "cuda":
            fused = (torch.backends.cudnn.version() or 0) >= _BFLOAT16_CUDNN
            half = fused and torch.cuda.is_bf16_supported(including_emulation=False)
            return cls("cuda", torch.bfloat16 if half else torch.float32, 1)
        own_cores = max(1, thread_count() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
        half = (
            torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )
        return cls(
            "cpu",
            torch.bfloat16 if half else torch.float32,
            thread_count(own_cores if threads is None else threads),
        )

    @property
    def flops(self) -> float:
        """A rough rate of useful arithmetic. It only sizes the network, which is forgiving."""
        if self.device == "cuda":
            return 3e11 * _multiprocessors()
        return float((2.5e11 if self.dtype == torch.bfloat16 else 7e10) * self.threads**0.85)

    @property
    def least_batch(self) -> int:
        """The fewest tokens in a batch that keep it busy."""
        return 200 * _multiprocessors() if self.device == "cuda" else 500

    def most_batch(self, width: int, layers: int) -> int:
        """The most tokens in a batch that fit its memory."""
        if self.device != "cuda":
            return 32_000
        token_bytes = 100 * width * layers + 200_000  # activations, and a row of logits
        return min(torch.cuda.mem_get_info()[1] // 2 // token_bytes, 64_000)

    def __str__(self) -> str:
        place = "the GPU" if self.device == "cuda" else f"{self.threads} CPU thread(s)"
        return f"{place} in {str(self.dtype).removeprefix('torch.')}"


def _multiprocessors() -> int:
    return int(torch.cuda.get_device_properties(torch.cuda.current_device()).multi_processor_count)


class Workers:
    """Threads that each take a share of a batch.

    They sleep while they wait. torch's own threads spin at every operation instead, which scales
    poorly on small products and collapses beside a busy process.
    """

    def __init__(self, count: int, pool: ThreadPoolExecutor) -> None:
        self.count = count
        self._pool = pool

    def map[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        others = [self._pool.submit(function, item) for item in items[1:]]
        return [function(item) for item in items[:1]] + [other.result() for other in others]


@contextmanager
def workers_for(hardware: Hardware, most: int, many_shapes: bool) -> Iterator[Workers]:
    """Workers, with torch's settings to suit them until the block ends."""
    # oneDNN keeps a kernel, and torch some buffers, for each shape. That is a sixth faster on short
    # texts. Long ones have too many shapes to gain, and what outlives a step splits up the heap.
    caches = {
        "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "24" if many_shapes else "1024",
        "LRU_CACHE_CAPACITY": "1" if many_shapes else "32",
    }
    added = {name: size for name, size in caches.items() if name not in os.environ}
    os.environ.update(added)
    count = max(1, min(hardware.threads, most))
    earlier = torch.get_num_threads()
    # A batch that is too small for two workers gains nothing from torch's spinning threads.
    torch.set_num_threads(hardware.threads // count if count > 1 else 1)
    try:
        with ThreadPoolExecutor(max(1, count - 1)) as pool, warnings.catch_warnings():
            # cuDNN gathers a layer's weights for each call, which costs little, and warns of it.
            warnings.filterwarnings("ignore", "RNN module weights are not part of single")
            yield Workers(count, pool)
    finally:
        torch.set_num_threads(earlier)
        for name in added:
            del os.environ[name]


def shares(count: int, parts: int) -> list[slice]:
    """`range(count)` cut into at most `parts` slices, none of them empty."""
    parts = min(parts, count)
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
