"""What OpenStreetMap's tags say: whether an object is a place, whether it is an area, and its fields."""

from collections.abc import Iterator, Mapping

from byway.core.records import other_names
from byway.core.records.fields import TAG_SEPARATOR

Tags = Mapping[str, str]
Fields = dict[str, str | None]

# A named object with one of these keys is a place.
MAIN_KEYS = (
    *("tourism", "historic", "leisure", "natural", "amenity", "man_made", "building", "bridge", "waterway"),
    *("water", "highway", "railway", "aeroway", "aerialway", "route", "place", "landuse", "shop", "sport"),
    *("craft", "office", "healthcare", "boundary", "heritage", "barrier"),
)
# These say more of what it is.
_DETAIL_KEYS = (
    *("religion", "artwork_type", "memorial", "castle_type", "tower:type", "garden:type", "museum"),
    *("attraction", "zoo", "information", "access", "tunnel", "admin_level", "area", "bridge:name"),
    "disused",
)
NAME_KEYS = ("name", "bridge:name")
# Towns, and their districts.
ADMIN_LEVELS = tuple(str(level) for level in range(8, 16))
AREA_RELATIONS = ("multipolygon", "boundary")
EDGE_ROLES = ("outer", "inner", "")

_MAIN = frozenset(MAIN_KEYS)
_ORDER = {key: rank for rank, key in enumerate((*MAIN_KEYS, *_DETAIL_KEYS))}
_VARIANTS = {f"{variant}_name": variant for variant in other_names.VARIANTS}
# A closed way with one of these keys is a loop, but for the values listed.
_WAYS = {
    "highway": {"services", "rest_area", "platform", "elevator"},
    "railway": {"station", "platform", "turntable", "roundhouse", "yard"},
    "waterway": {"riverbank", "dock", "boatyard", "dam"},
    "aerialway": {"station"},
    "route": set(),
}
_LINEAR_VALUES = {
    "natural": {"coastline", "cliff", "ridge", "arete", "tree_row", "valley"},
    "man_made": {"cutline", "embankment", "pipeline", "dyke"},
    "leisure": {"track", "slipway"},
    "aeroway": {"runway", "taxiway"},
    "historic": {"citywalls"},
}
# These qualify an area as well as a line.
_SHAPELESS = frozenset({"barrier", "bridge"})


def is_area(tags: Tags) -> bool:
    """Whether a closed way with these tags means what it encloses: a park does, a ring road does not."""
    if tags.get("area") in ("yes", "no"):
        return tags["area"] == "yes"
    shaping = (key for key in _main_keys(tags) if key not in _SHAPELESS)
    return not _is_way(tags) and any(tags[key] not in _LINEAR_VALUES.get(key, ()) for key in shaping)


def is_loop(tags: Tags) -> bool:
    """Whether an exported outline is really a closed road or track: `osmium export` writes those as both."""
    paved = tags.get("highway") in ("pedestrian", "footway") or tags.get("type") in AREA_RELATIONS
    return not paved and tags.get("area") != "yes" and _is_way(tags)


def places(tags: Tags, outline: bool) -> Iterator[Fields]:
    """The places that an object stands for: itself if it is one, and the bridge that it names."""
    name = tags.get("name", "").strip()
    if name and _is_place(tags, outline):
        yield describe(tags)
    if "bridge:name" in tags and tags["bridge:name"].strip() not in ("", name):
        # The road's other names and links are not the bridge's.
        own = {key.removeprefix("bridge:"): value for key, value in tags.items() if key.startswith("bridge:")}
        yield describe(own | {"man_made": "bridge", "bridge": tags.get("bridge", "yes")})


def describe(tags: Tags) -> Fields:
    """The fields of a place record that tags can fill."""
    classifying = [
        f"{key}={value.strip()}"
        for key in sorted(tags.keys() & _ORDER.keys(), key=_ORDER.__getitem__)
        if key != "route" or tags[key] == "ferry"
        for value in tags[key].split(";")
    ]
    names = {
        _VARIANTS.get(key) or key[5:]: value
        for key, value in tags.items()
        if key in _VARIANTS or (key.startswith("name:") and key[5:] not in other_names.VARIANTS)
    }
    website = tags.get("website") or tags.get("contact:website") or tags.get("url")
    return {
        "name": tags.get("name"),
        "kind": tags.get("kind"),
        "tags": TAG_SEPARATOR.join(classifying) or None,
        "names": other_names.to_text(names) if names else None,
        "wikidata": _first(tags.get("wikidata")),
        "wikipedia": tags.get("wikipedia"),
        "website": f"http://{_first(website)}" if website and website[:4] == "www." else _first(website),
        "opening_hours": tags.get("opening_hours"),
    }


def _first(values: str | None) -> str | None:
    return values and values.partition(";")[0]


def _main_keys(tags: Tags) -> list[str]:
    return [
        key for key in tags.keys() & _MAIN if tags[key] != "no" and (key != "route" or tags[key] == "ferry")
    ]


def _is_way(tags: Tags) -> bool:
    keys = _main_keys(tags)
    return "building" not in keys and any(key in _WAYS and tags[key] not in _WAYS[key] for key in keys)


def _is_place(tags: Tags, outline: bool) -> bool:
    keys = _main_keys(tags)
    if tags.get("boundary") != "administrative":
        return bool(keys) or "kind" in tags
    # A stretch of border is no place, but the river or road that it follows is one.
    return tags.get("admin_level") in ADMIN_LEVELS if outline else len(keys) > 1
