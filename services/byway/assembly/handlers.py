"""Finds a service's handlers."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from google.protobuf.descriptor import MethodDescriptor

from byway.engine.reading.interface import Reading
from byway.engine.reading.retrying import on_one_version
from byway.rpc.server import Handler, handlers_of


def service_handlers(service: str, reader: Reading) -> Callable[[MethodDescriptor], Handler]:
    """A service is imported at its first call, since a command needs few of them."""

    @cache
    def handler(method: MethodDescriptor) -> Handler:
        return on_one_version(method, handlers_of(import_module(f"byway.{service}.api").Api(reader))(method))

    return lambda method: lambda request, call: handler(method)(request, call)
