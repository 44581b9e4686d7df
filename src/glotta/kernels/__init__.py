"""Kernels: hot loops in plain Python, which Numba compiles once there is work enough to repay it.

Importing this loads no compiler. `compiler` and `interpreter` each run a kernel's own source, with
their own meaning for the other kernels, casts and operations that it names.
"""

import threading
from collections.abc import Callable
from functools import update_wrapper
from importlib import import_module
from types import FunctionType
from typing import Any, ClassVar, Literal, cast

from numpy.typing import NDArray

from glotta.threads import held_at_fork

Array = NDArray[Any]
Role = Literal["kernel", "lean", "inner", "inline"]

setting_up = threading.RLock()  # held to compile, or to build what compiled kernels read
held_at_fork.append(setting_up)


class Kernel:
    """A function to compile. With a `cost`, a call takes `cost(*arguments)` seconds uncompiled."""

    # The seconds left for uncompiled work: at first, about what loading Numba takes.
    allowance: ClassVar[float] = 0.7
    seconds_compiling: ClassVar[float] = 0.0

    def __init__(self, function: Any, role: Role, cost: Callable[..., float] | None = None) -> None:
        update_wrapper(self, function)
        self.function, self.role, self.cost = function, role, cost
        self.compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if Kernel.allowance and self.cost and stays_uncompiled(self.cost(*arguments)):
            return uncompiled(self)(*arguments)
        return (self.compiled or compiled(self))(*arguments)


class Intrinsic:
    """An operation with a meaning in Python, and a `lowering` for `numba.extending.intrinsic`."""

    def __init__(self, function: Any, lowering: Callable[..., Any]) -> None:
        self.function, self.lowering = function, lowering


class Cast:
    """A conversion to the NumPy type of this name, which wraps what does not fit."""

    def __init__(self, name: str) -> None:
        self.name = name


# Numba widens every sum to 64 bits unless told otherwise. Uncompiled, an integer has no bound at
# all, so a kernel must cast a result wherever it counts on losing the high bits.
_cast: Any = Cast
int16, int32, int64, float32 = map(_cast, ("int16", "int32", "int64", "float32"))
uint32, uint64 = map(_cast, ("uint32", "uint64"))


def each(count: int) -> range:
    """`range`, for a loop that treats all its indices alike, with no branch and no running total.

    Uncompiled, such a loop takes one turn, with all the indices in an array.
    """
    return range(count)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return cast(F, Kernel(function, "kernel"))


def lazy_kernel[F: Callable[..., Any]](cost: Callable[..., float]) -> Callable[[F], F]:
    """As `kernel`, but a small job runs it uncompiled, in about `cost(*arguments)` seconds."""
    return lambda function: cast(Any, Kernel(function, "kernel", cost))


def lean_kernel[F: Callable[..., Any]](function: F) -> F:
    """As `kernel`, but quicker to call. It may not allocate or return an array."""
    return cast(F, Kernel(function, "lean"))


def inner[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call. It may not allocate.

    It counts no references: threads that share a model would contend for the counters.
    """
    return cast(F, Kernel(function, "inner"))


def inline[F: Callable[..., Any]](function: F) -> F:
    """As `inner`, but compiled into each caller. A call copies seven words for every array."""
    return cast(F, Kernel(function, "inline"))


def intrinsic[F: Callable[..., Any]](lowering: Callable[..., Any]) -> Callable[[F], F]:
    """Compiled kernels use `lowering` in place of this function. It imports Numba itself."""
    return lambda function: cast(Any, Intrinsic(function, lowering))


def compiled(kernel: Any) -> Any:
    """A kernel as Numba's dispatcher."""
    with setting_up:
        always_compile()
        kernel.compiled = import_module("glotta.kernels.compiler").dispatcher(kernel)
    return kernel.compiled


def entry_point(kernel: Any, *arguments: Any) -> Any:
    """The machine code for arguments of just these types. A call of it checks none of them."""
    dispatcher = compiled(kernel)
    return dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))


def uncompiled[F: Callable[..., Any]](kernel: F) -> F:
    """A kernel as Python runs it."""
    return cast(F, import_module("glotta.kernels.interpreter").interpreted(kernel))


def stays_uncompiled(seconds: float = 0) -> bool:
    """Whether to do work of this length uncompiled. After one no, the answer is always no.

    The work is estimated, not timed, so that a job goes the same way each time that it is run.
    """
    Kernel.allowance = max(Kernel.allowance - seconds, 0)
    return Kernel.allowance > 0


def always_compile() -> None:
    """For a process that is known to have much to do."""
    Kernel.allowance = 0


def rebound(function: Any, meaning: Callable[[Any], Any], builtins: dict[str, Any]) -> Any:
    """A copy of a function in which each global that it names stands for its `meaning`."""
    known, names = function.__globals__, function.__code__.co_names
    scope = builtins | known | {name: meaning(known[name]) for name in names if name in known}
    return FunctionType(function.__code__, scope, None, function.__defaults__)
