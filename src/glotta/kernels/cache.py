"""Compiled kernels on disk, which must outlive upgrades and accidents."""

import hashlib
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba.core.caching
from numba.core.runtime.nrt import rtsys

_SOURCES = Path(__file__).parents[2]
_caching: Any = numba.core.caching


class KernelCache(_caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any, counts_references: bool) -> None:
        super().__init__(function)
        self._counts_references = counts_references
        paths = Path(function.__code__.co_filename), Path(__file__).with_name("compiler.py")
        stamp = self._impl.locator.get_source_stamp(), *map(_stamp, paths)
        self._cache_file = _CacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that compiling needs, and SciPy, for half a second."""
        if self._counts_references:
            rtsys.initialize(context)
        found = self._load_overload(signature, context)
        if found is None:
            context.refresh()
        return found


class _CacheFile(_caching.IndexDataCacheFile):  # type: ignore[misc]
    """Numba's cache, in which whatever is damaged, stale or cannot be written is only a miss."""

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling can raise anything
            origin, data = super().load(key)
            return data if origin == (self._source_stamp, key) else None
        return None

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # the index is written first, and may then name an old kernel
            super().save(key, ((self._source_stamp, key), data))

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


@cache
def _stamp(path: Path) -> str:
    """A hash of a module and all that it imports from glotta. Numba's covers the module alone."""
    source = path.read_text("utf-8") if path.exists() else ""
    imported = re.findall(r"^from (glotta[\w.]+) import", source, re.MULTILINE)
    homes = (_SOURCES / name.replace(".", "/") for name in imported)
    paths = (home / "__init__.py" if home.is_dir() else home.with_suffix(".py") for home in homes)
    return hashlib.sha256("".join([source, *map(_stamp, paths)]).encode()).hexdigest()
