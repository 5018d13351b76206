"""The API's services, as the generated code has them. Each is named as its proto file, such as "spot"."""

from importlib import import_module
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from byway.topology import SERVICES
from byway.v1 import common_pb2

DESCRIPTORS: dict[str, ServiceDescriptor] = {
    name: import_module(f"byway.v1.{name}_pb2").DESCRIPTOR.services_by_name[f"{name.title()}Service"]
    for name in (*SERVICES, "gateway", "internal")
}
MAX_MESSAGE_BYTES = 16 << 20


def stub_of(service: str) -> Any:
    return getattr(import_module(f"byway.v1.{service}_pb2_grpc"), f"{DESCRIPTORS[service].name}Stub")


def add_servicer(service: str, servicer: object, server: object) -> None:
    generated = import_module(f"byway.v1.{service}_pb2_grpc")
    getattr(generated, f"add_{DESCRIPTORS[service].name}Servicer_to_server")(servicer, server)


def role_of(method: MethodDescriptor) -> int:
    return method.GetOptions().Extensions[common_pb2.role] or common_pb2.ROLE_ADMIN
