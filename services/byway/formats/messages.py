"""The API's messages as JSON values."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from google.protobuf.message import Message

Json = dict[str, Any]


def as_json(message: Message) -> Json:
    # Here, so that `byway --help` need not load it.
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)
