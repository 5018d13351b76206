"""Finds a service's handlers."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from google.protobuf.descriptor import MethodDescriptor

from byway.core.arrays.cache import Cache
from byway.engine.reading.interface import Reading
from byway.engine.reading.retrying import on_one_version
from byway.rpc.server import Handler, handlers_of


def service_handlers(service: str, reader: Reading) -> Callable[[MethodDescriptor], Handler]:
    """A service is imported at its first call, since a command needs few of them."""

    made = Cache()

    @cache
    def handler(method: MethodDescriptor) -> Handler:
        api = made.get(service, 1, lambda _: import_module(f"byway.{service}.api").Api(reader))
        return on_one_version(method, handlers_of(api)(method))

    return lambda method: lambda request, call: handler(method)(request, call)
