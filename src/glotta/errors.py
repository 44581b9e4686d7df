"""The errors that a user can cause. Each message says what is wrong, where, and what to do."""

from collections.abc import Iterable


class GlottaError(Exception):
    """A mistake in the input or the set-up, as opposed to a fault in glotta."""


class DataError(GlottaError, ValueError):
    """Text or a data file cannot be used."""


class ItemError(DataError):
    """One text in a list cannot be used. `index` is its place there."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index, self.problem = index, problem

    def __str__(self) -> str:
        return f"Text {self.index + 1} {self.problem}"


class ModelError(GlottaError, ValueError):
    """A model file cannot be read or written, or is of the wrong kind."""


class OptionError(GlottaError, ValueError):
    """An option has an impossible value."""


class MissingExtraError(GlottaError, ImportError):
    """The job needs an optional dependency."""

    def __init__(self, job: str, extra: str) -> None:
        super().__init__(
            f"{job} needs glotta's '{extra}' extra. "
            f'Install it from a clone of glotta with: pip install ".[{extra}]"'
        )


def require_between(name: str, value: float, low: float, high: float) -> None:
    """Refuse an option that lies outside `low..high`, NaN included."""
    if not low <= value <= high:
        raise OptionError(f"{name} must be between {low:,} and {high:,}, not {value}.")


def listed(option: str | Iterable[object]) -> list[str]:
    """The items of an option that is a list, or one string with commas."""
    items = option.split(",") if isinstance(option, str) else option
    return [str(item).strip() for item in items]
