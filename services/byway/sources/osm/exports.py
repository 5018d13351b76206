"""OpenStreetMap's objects as other tools export them: GeoJSON features, and rows of tables."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from byway.sources.osm import tagging

# GDAL and pyrosm give the common tags columns of their own, and pack the rest into one of these.
_PACKED = ("other_tags", "all_tags", "tags")
_HSTORE = re.compile(r'"((?:[^"\\]|\\.)*)"\s*=>\s*"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(r"\\(.)")
_TELLING_KEY = re.compile(r"@id|@type|osm_?id|osm_way_id|full_id|(name|addr):.+")


def are_tags(keys: Collection[str]) -> bool:
    """Whether the keys of a table's rows are OpenStreetMap's. One such as `building` may be anyone's."""
    main = sum(key in keys for key in tagging.MAIN_KEYS)
    return "name" in keys and "deleted" not in keys and main + any(map(_TELLING_KEY.fullmatch, keys)) >= 2


def tags_of(properties: Mapping[str, Any]) -> dict[str, str]:
    """The tags among a feature's properties or a row's cells, with the packed ones unpacked."""
    tags = dict(properties)
    for key in _PACKED:
        if unpacked := _unpack(tags.get(key)):
            tags |= unpacked
            tags.setdefault("@type", "unknown")
    return {key: value for key, value in tags.items() if value and isinstance(value, str)}


def _unpack(packed: object) -> dict[str, Any]:
    if not isinstance(packed, str):
        return packed if isinstance(packed, dict) else {}
    if packed.startswith("{"):
        try:
            return json.loads(packed)
        except ValueError, RecursionError:
            return {}
    return {_ESCAPE.sub(r"\1", key): _ESCAPE.sub(r"\1", value) for key, value in _HSTORE.findall(packed)}
