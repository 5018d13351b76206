"""Lists of spots as GPX, for a phone."""

import re
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from byway.formats.features import credits_of

if TYPE_CHECKING:
    import polars as pl

_GPX = {"xmlns": "http://www.topografix.com/GPX/1/1", "version": "1.1", "creator": "Byway"}
_LICENSE = "https://www.openstreetmap.org/copyright"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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
