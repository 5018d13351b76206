"""Tells OpenStreetMap's formats by how a file starts."""

import re

HEAD_BYTES = 4096
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--((?!-->).)*-->\s*)*<osm[\s>]", re.DOTALL)


def format_of(head: bytes) -> str | None:
    """osmium's name for the format of a file that starts so, or None if it is not OpenStreetMap's."""
    if head[4:15] == b"\x0a\x09OSMHeader":
        return "pbf"
    return "osm" if _XML.match(head) else None
