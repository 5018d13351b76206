"""The API's methods, as the protos describe them."""

from functools import cache
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from byway.v1 import (
    common_pb2,
    ensemble_pb2,
    gateway_pb2,
    graph_pb2,
    ingest_pb2,
    internal_pb2,
    location_pb2,
    spot_pb2,
    temporal_pb2,
)

_MODULES = (
    ingest_pb2,
    graph_pb2,
    temporal_pb2,
    location_pb2,
    ensemble_pb2,
    spot_pb2,
    gateway_pb2,
    internal_pb2,
)
# By "spot", "ingest" and so on.
DESCRIPTORS: dict[str, ServiceDescriptor] = {
    name.removesuffix("Service").lower(): descriptor
    for module in _MODULES
    for name, descriptor in module.DESCRIPTOR.services_by_name.items()
}
MAX_MESSAGE_BYTES = 16 << 20


@cache
def method_named(name: str) -> MethodDescriptor:
    """The method called, for example, "SpotService/ListSpots"."""
    service, _, method = name.partition("/")
    return DESCRIPTORS[service.removesuffix("Service").lower()].methods_by_name[method]


def name_of(method: MethodDescriptor) -> str:
    return f"{method.containing_service.name}/{method.name}"


def role_of(method: MethodDescriptor) -> int:
    return method.GetOptions().Extensions[common_pb2.role] or common_pb2.ROLE_ADMIN


def shape_of(method: MethodDescriptor) -> str:
    """The method's kind as gRPC's functions spell it, such as "unary_stream"."""
    return "_".join(
        "stream" if streams else "unary" for streams in (method.client_streaming, method.server_streaming)
    )


def message_types(method: MethodDescriptor) -> tuple[Any, Any]:
    return GetMessageClass(method.input_type), GetMessageClass(method.output_type)
