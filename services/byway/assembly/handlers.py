"""Finds a service's handlers."""

from collections.abc import Callable
from importlib import import_module

from google.protobuf.descriptor import MethodDescriptor

from byway.engine.reading.interface import Reading
from byway.rpc.server import Handler, handlers_of


def service_handlers(service: str, reader: Reading) -> Callable[[MethodDescriptor], Handler]:
    """A service is imported at its first call, since a command needs few of them."""

    def api() -> object:
        return reader.node.shared(f"{service} api", lambda: import_module(f"byway.{service}.api").Api(reader))

    return lambda method: lambda request, call: handlers_of(api())(method)(request, call)
