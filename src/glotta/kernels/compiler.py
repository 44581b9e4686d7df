"""Compiling kernels with Numba, in less time than it takes when left to itself."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from time import monotonic
from typing import Any

from numba.core import codegen, compiler, compiler_lock, registry, types
from numba.extending import intrinsic

from glotta.kernels import Cast, Intrinsic, Kernel, each, rebound, setting_up
from glotta.kernels.builtins import BUILTINS
from glotta.kernels.cache import KernelCache
from glotta.kernels.pinned_type import PinnedType as PinnedType  # teaches it to Numba
from glotta.threads import held_at_fork

# Sums may be reordered so that they vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}
_NOTICE = "Compiling for this processor. It takes a few seconds, and only the first time."

held_at_fork.append(compiler_lock.global_compiler_lock)

_PLAIN = types.Number, types.Boolean, types.Array, types.SliceType
_operators: dict[tuple[Any, ...], Any] = {}

_Dispatcher: Any = registry.CPUDispatcher
_Library: Any = codegen.JITCodeLibrary
_Compiler: Any = compiler.Compiler


@cache
def dispatcher(kernel: Kernel) -> Any:
    function = rebound(kernel.function, _meaning, BUILTINS)
    options = _OPTIONS if kernel.role == "kernel" else _OPTIONS | {"_nrt": False}
    if kernel.role in ("inner", "inline"):
        own = {"no_cpython_wrapper": True, "forceinline": kernel.role == "inline"}
        return _Part(function, targetoptions=options | own, pipeline_class=_PartCompiler)
    whole = _Whole(function, targetoptions=options, pipeline_class=_WholeCompiler)
    with suppress(RuntimeError):  # neither the package nor the user's cache folder can be written
        whole._cache = KernelCache(function, counts_references=kernel.role == "kernel")
    return whole


def _meaning(value: Any) -> Any:
    if isinstance(value, Kernel):
        return dispatcher(value)
    if isinstance(value, Intrinsic):
        return _lowered(value)
    if isinstance(value, Cast):
        return getattr(types, value.name)
    return range if value is each else value


@cache
def _lowered(operation: Intrinsic) -> Any:
    return intrinsic(operation.lowering)


class _Whole(_Dispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        with setting_up:
            return super().compile(signature)


class _WholeCompiler(_Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _WholeLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with _compiling(), _remembering_operators(self.state.typingctx):
            return super().compile_extra(function)


class _WholeLibrary(_Library):  # type: ignore[misc]
    def finalize(self) -> None:
        """Link each part once, after its callers: the linker drops what nothing calls yet."""
        callees_first: dict[Any, None] = {}

        def visit(library: Any) -> None:
            if library not in callees_first:
                for callee in library._linking_libraries * isinstance(library, _PartLibrary):
                    visit(callee)
                callees_first[library] = None

        for library in self._linking_libraries:
            visit(library)
        self._linking_libraries[:] = reversed(callees_first)
        super().finalize()


@contextmanager
def _compiling() -> Iterator[None]:
    """Say so, count the time, and spare the garbage collector, which would take a tenth of it."""
    _announce()
    before, started, collecting = Kernel.seconds_compiling, monotonic(), gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        Kernel.seconds_compiling = before + monotonic() - started
        if collecting:
            gc.enable()


@contextmanager
def _remembering_operators(typing: Any) -> Iterator[None]:
    """Numba tries every overload of an operator each time that it meets it, at each pass."""
    resolve = typing.resolve_function_type

    def remembering(function: Any, arguments: Any, keywords: Any) -> Any:
        home = getattr(getattr(function, "typing_key", function), "__module__", None)
        if keywords or home != "_operator" or not all(isinstance(a, _PLAIN) for a in arguments):
            return resolve(function, arguments, keywords)
        if (key := (function, *arguments)) not in _operators:
            _operators[key] = resolve(function, arguments, keywords)
        return _operators[key]

    typing.resolve_function_type = remembering
    try:
        yield
    finally:
        typing.resolve_function_type = resolve


@cache
def _announce() -> None:
    with suppress(AttributeError, OSError, ValueError):  # there may be no stream, or a closed one
        if sys.stderr.isatty():
            print(_NOTICE, file=sys.stderr, flush=True)


class _Part(_Dispatcher):  # type: ignore[misc]
    """A function that only kernels call.

    Numba would optimise it and make its machine code, then do both again within each caller, and
    within each caller of those. Here that is left to the kernel at the top.
    """

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result


class _PartCompiler(_Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        target = self.state.targetctx
        self.state.library = _PartLibrary(target.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)._replace(entry_point=object())
        target.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class _PartLibrary(_Library):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True
