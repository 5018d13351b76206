"""Server reflection, as v1 and as v1alpha. They differ only in name, and the library has only the older."""

from collections.abc import Sequence

import grpc
from google.protobuf.descriptor import FileDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha import reflection, reflection_pb2

_NAMES = [reflection.SERVICE_NAME, reflection.SERVICE_NAME.replace("v1alpha", "v1")]


def add_reflection(services: Sequence[ServiceDescriptor], server: grpc.Server) -> None:
    # In the process's own pool, v1 could clash with that of a program which embeds Byway.
    pool = DescriptorPool()
    for file in (*(service.file for service in services), reflection_pb2.DESCRIPTOR):
        _add(file, pool)
    pool.Add(_as_v1())
    servicer = reflection.ReflectionServicer([*(service.full_name for service in services), *_NAMES], pool)
    info = grpc.stream_stream_rpc_method_handler(
        servicer.ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(name, {"ServerReflectionInfo": info}) for name in _NAMES]
    )


def _add(file: FileDescriptor, pool: DescriptorPool) -> None:
    for dependency in file.dependencies:
        _add(dependency, pool)
    pool.AddSerializedFile(file.serialized_pb)


def _as_v1() -> FileDescriptorProto:
    file = FileDescriptorProto.FromString(reflection_pb2.DESCRIPTOR.serialized_pb)
    file.name, file.package = "grpc/reflection/v1/reflection.proto", "grpc.reflection.v1"
    file.ClearField("options")
    for field in (field for message in file.message_type for field in message.field if field.type_name):
        field.type_name = field.type_name.replace("v1alpha", "v1")
    for method in file.service[0].method:
        method.input_type = method.input_type.replace("v1alpha", "v1")
        method.output_type = method.output_type.replace("v1alpha", "v1")
    return file
