"""Byway finds the spots that locals love and visitors miss, from geotagged photos."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from byway.client import Client

__all__ = ["Client"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `byway --help` loads neither gRPC nor polars.
    if name == "Client":
        from byway.client import Client

        return Client
    raise AttributeError(name)
