"""How long training may run, and the signals that end it early."""

import math
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import Self

from glotta.errors import OptionError, require_between
from glotta.kernels import Kernel

_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1, "": 1}
_PART = r"(\d+\.?\d*|\.\d+)\s*(?:(h)(?:ours?)?|(m)(?:in(?:ute)?s?)?|(s)(?:ec(?:ond)?s?)?|$)\s*"


def parse_seconds(time: str | float) -> float:
    """Seconds in a duration such as `90s`, `5m`, `1h30m` or a plain number of seconds."""
    text = str(time).strip().lower()
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text) else []
    seconds = sum(float(number) * _UNIT_SECONDS["".join(unit)] for number, *unit in parts)
    if not 0 < seconds < math.inf:
        raise OptionError(f"{time!r} is not a duration. Write it like 90s, 5m or 2h.")
    return seconds


@dataclass(frozen=True)
class Budget:
    """Limits on a run, of which the first one reached ends it. The clock starts at creation."""

    seconds: float | None = None
    epochs: int | None = None
    steps: int | None = None
    started: float = field(default_factory=monotonic)
    compiled_before: float = field(default_factory=lambda: Kernel.seconds_compiling)

    @classmethod
    def of(cls, time: str | float | None, epochs: int | None, steps: int | None) -> Self:
        """A budget from the options as users give them."""
        for name, count in (("epochs", epochs), ("steps", steps)):
            if count is not None:
                require_between(name, count, 1, 10**12)
        return cls(None if time is None else parse_seconds(time), epochs, steps)

    @property
    def open_ended(self) -> bool:
        return self.seconds is None and self.epochs is None and self.steps is None

    def elapsed(self) -> float:
        """The seconds since creation, but for those that went on compiling kernels."""
        return monotonic() - self.started - max(Kernel.seconds_compiling - self.compiled_before, 0)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C or SIGTERM sets, so that training can save. A second Ctrl-C raises."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        return

    def request(number: int, _frame: object) -> None:
        if requested.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        requested.set()

    earlier = {number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
