"""Lists of spots as files for a GIS or a phone."""

import json
import re
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

if TYPE_CHECKING:
    import polars as pl

_GPX = {"xmlns": "http://www.topografix.com/GPX/1/1", "version": "1.1", "creator": "Byway"}
_LICENSE = "https://www.openstreetmap.org/copyright"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def credits_of(spots: pl.DataFrame) -> list[str]:
    """Whom to credit for these spots' names and positions."""
    return sorted(set(filter(None, spots["credit"])))


def to_geojson(spots: pl.DataFrame) -> str:
    """A FeatureCollection of points (RFC 7946), with every column as a property."""
    features = [
        {
            "type": "Feature",
            "id": spot["spot_id"],
            "geometry": {"type": "Point", "coordinates": [spot["lon"], spot["lat"]]},
            "properties": spot,
        }
        for spot in spots.to_dicts()
    ]
    owed = credits_of(spots)
    credit = {"attribution": "; ".join(owed)} if owed else {}
    return json.dumps(
        {"type": "FeatureCollection", **credit, "features": features}, ensure_ascii=False, allow_nan=False
    )


def to_gpx(spots: pl.DataFrame) -> str:
    """GPX 1.1, with a waypoint for each spot."""
    root = Element("gpx", _GPX)
    if owed := credits_of(spots):
        SubElement(
            SubElement(SubElement(root, "metadata"), "copyright", author="; ".join(owed)), "license"
        ).text = _LICENSE
    for spot in spots.to_dicts():
        point = SubElement(root, "wpt", lat=f"{spot['lat']:.5f}", lon=f"{spot['lon']:.5f}")
        SubElement(point, "name").text = _NOT_XML.sub("", spot["name"])
        figures = (
            f"Obscurity {spot['obscurity']:.2f}, quality {spot['quality']:.2f}, {spot['people']:,} people"
        )
        SubElement(point, "desc").text = figures
        SubElement(point, "type").text = spot["quadrant"]
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}'
