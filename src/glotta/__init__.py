"""Small text models that you train on your own data in minutes and run anywhere."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from glotta.errors import DataError as DataError
    from glotta.errors import GlottaError as GlottaError
    from glotta.errors import ModelError as ModelError
    from glotta.errors import OptionError as OptionError
    from glotta.models.loading import load as load

# Public names are imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "DataError": "errors",
    "GlottaError": "errors",
    "ModelError": "errors",
    "OptionError": "errors",
    "load": "models.loading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'glotta' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"glotta.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
