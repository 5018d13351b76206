"""How large a PBF file is once unpacked."""

from pathlib import Path
from typing import Any

import osmium
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from byway.sources.osm.locations import Locations
from byway.sources.osm.tagging import NAME_KEYS

# The format's own limits, and the numbers of its fields `BlobHeader.datasize` and `Blob.raw_size`.
_MOST_HEADER_BYTES, _MOST_BLOCK_BYTES = 64 << 10, 32 << 20
_DATASIZE, _RAW_SIZE = 3, 2


def unpacked_size(path: Path) -> int:
    """By what its blocks state, up to any damage, which is for osmium to report."""
    total = 0
    with path.open("rb") as file:
        try:
            while 0 < (length := int.from_bytes(file.read(4))) <= _MOST_HEADER_BYTES:
                size = min(_number(file.read(length), _DATASIZE), _MOST_BLOCK_BYTES)
                total += _number(file.read(size), _RAW_SIZE) or size
        except DecodeError:
            pass
    return total


def try_reading(path: Path, most_bytes: int) -> dict[str, Any]:
    """Takes the memory that reading would. A block names a tag in two bytes, so its size is no bound."""
    objects = osmium.FileProcessor(osmium.io.File(path, "pbf"))
    for found in objects.with_filter(Locations().handler).with_filter(osmium.filter.KeyFilter(*NAME_KEYS)):
        most_bytes -= sum(len(key) + len(value) for key, value in found.tags)
        if most_bytes < 0:
            raise MemoryError
    return {}


def _number(message: bytes, field: int) -> int:
    fields = UnknownFieldSet(Empty.FromString(message))
    found = (each.data for each in map(fields.__getitem__, range(len(fields))) if each.field_number == field)
    return max((data for data in found if isinstance(data, int)), default=0)
