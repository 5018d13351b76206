"""Byway finds the spots that locals love and visitors miss, from geotagged photos."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from byway.analysis import Analysis, analyze
    from byway.client import Client

__all__ = ["Analysis", "Client", "analyze"]
_MODULES = {"Analysis": "byway.analysis", "analyze": "byway.analysis", "Client": "byway.client"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `byway --help` loads neither gRPC nor polars.
    if name not in _MODULES:
        raise AttributeError(f"module 'byway' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
