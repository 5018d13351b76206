"""The gRPC calls behind the map. Each is built here, and asks for a reader's view whoever is calling."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from google.protobuf.message import Message

from byway.errors import InvalidInput
from byway.rpc.remote import Remote
from byway.rpc.schema import message_types, method_named
from byway.v1.ingest_pb2 import ListCitiesRequest
from byway.v1.spot_pb2 import WatchSpotsRequest

Json = dict[str, Any]
# Fields of a request that no query may set.
_CLOSED = ("as_reader", "include_hidden", "wait")
_FLAGS = {"true": True, "false": False}
_TIMEOUT_S = 60.0


class Questions:
    def __init__(self, remote_of: Callable[[str], Remote]) -> None:
        """`remote_of` gives the way to "spot" and to "ingest"."""
        self._remote_of = remote_of

    def cities(self) -> Message:
        return self._remote_of("ingest").call("IngestService/ListCities", ListCitiesRequest(), _TIMEOUT_S)

    def ask(self, method: str, fields: Mapping[str, Any]) -> Any:
        """Calls a method of SpotService. A field's value may be text, as in a query string."""
        return self._remote_of("spot").call(f"SpotService/{method}", _request(method, fields), _TIMEOUT_S)

    def watch(
        self, fields: Mapping[str, Any], on_end: Callable[[Callable[[], object]], object]
    ) -> Iterator[Any]:
        """Follows a list. `on_end` is handed a function that cancels the stream."""
        request = WatchSpotsRequest(query=_request("ListSpots", fields))
        return self._remote_of("spot").stream("SpotService/WatchSpots", request, None, on_end=on_end)


def as_json(message: Message) -> Json:
    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def _request(method: str, fields: Mapping[str, Any]) -> Any:
    request = message_types(method_named(f"SpotService/{method}"))[0]()
    known = {field.name: field for field in request.DESCRIPTOR.fields if field.name not in _CLOSED}
    for name, value in fields.items():
        if name not in known:
            choices = ", ".join(each for each in known if each not in ("city", "spot"))
            raise InvalidInput(f"There is no parameter {name[:40]!r} here. Use {choices or 'none'}.")
        field = known[name]
        parts = list(field.message_type.fields_by_name) if field.message_type else []
        flag = field.type == field.TYPE_BOOL
        try:
            shaped = dict(zip(parts, value.split(","), strict=True)) if parts else value
            ParseDict({name: _FLAGS.get(value, value) if flag else shaped}, request)
        except (ParseError, ValueError):
            number = "a whole number" if field.type == field.TYPE_INT32 else "a number"
            wanted = ",".join(parts) or ("true or false" if flag else number)
            raise InvalidInput(f"Cannot read {name}={value[:60]!r}. Give {wanted}.") from None
    if hasattr(request, "as_reader"):
        request.as_reader = True
    return request
