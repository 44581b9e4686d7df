"""The progress display: a live panel on a terminal, plain lines elsewhere, on standard error."""

import sys
from time import monotonic
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from glotta.text.display import printable

_LIVE_SECONDS = 0.25
_PLAIN_SECONDS = 10.0


class Progress:
    """Use as a context manager. A quiet one shows nothing."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._live: Live | None = None
        self._shown = monotonic()
        self.sample = ""

    def __enter__(self) -> Self:
        if not self._quiet and sys.stderr.isatty():
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def say(self, *lines: str) -> None:
        """Print lines that stay."""
        for line in () if self._quiet else lines:
            if self._live:
                self._live.console.print(Text(printable(line)))
            else:
                print(printable(line), file=sys.stderr, flush=True)

    def due(self) -> bool:
        """Whether it is time for another `update`."""
        interval = _LIVE_SECONDS if self._live else _PLAIN_SECONDS
        return not self._quiet and monotonic() - self._shown >= interval

    def update(self, status: str, done: float | None, seconds_left: float | None) -> None:
        """Show a status, the share of the work that is done and the time left, where known."""
        self._shown = monotonic()
        if seconds_left is not None:
            status += f", {duration(seconds_left)} left"
        if self._live:
            bar = ProgressBar(total=None if done is None else 1, completed=done or 0, width=60)
            sample = Text(printable(self.sample), style="dim", no_wrap=True, overflow="ellipsis")
            self._live.update(Group(bar, Text(), Text(status), sample), refresh=True)
        else:
            line = status if done is None else f"{done:4.0%} {status}"
            self.say(f"{line} | {self.sample}" if self.sample else line)


def duration(seconds: float) -> str:
    """A duration as `--time` takes it."""
    minutes, rest = divmod(max(0, round(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
