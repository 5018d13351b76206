"""Reads an OpenStreetMap extract in a few passes, with filters that keep most objects out of Python."""

import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import osmium
import polars as pl
import shapely
from osmium.filter import EntityFilter, IdFilter, KeyFilter
from osmium.osm import NODE, RELATION, WAY

from byway.errors import InvalidInput
from byway.sources.files.formats.opening import refuse_if_full
from byway.sources.osm import shaping, tagging
from byway.sources.osm.collecting import FAR, Element, place_batches
from byway.sources.osm.locations import Locations, index_file
from byway.sources.osm.overpass_json import Incomplete
from byway.sources.osm.signatures import HEAD_BYTES, format_of
from byway.sources.osm.vicinity import Vicinity

# A PBF file of this size has a few million nodes. A larger one's locations go to disk.
LARGE_BYTES = 16 << 20

_REMARK = re.compile(rb"<remark>([^<]+)</remark>")
_COMPRESSED = {b"\x1f\x8b": "osm.gz", b"BZ": "osm.bz2"}


class Extract:
    """Yields batches of place records, and counts the objects that it passes over in `left_out`."""

    def __init__(
        self, path: Path, name: str = "", near: Vicinity | None = None, left_out: Counter[str] | None = None
    ) -> None:
        self.left_out = Counter[str]() if left_out is None else left_out
        self._path, self._name, self._near = path, name or str(path), near
        self._wkb = osmium.geom.WKBFactory()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return place_batches(self._elements(), self._near, self.left_out)

    def _elements(self) -> Iterator[Element]:
        with ExitStack() as stack:
            try:
                self._format = self._check_format()
                large = self._path.stat().st_size > LARGE_BYTES
                yield from self._passes(Locations(stack.enter_context(index_file()) if large else None))
            except (RuntimeError, ValueError, IndexError, OSError, osmium.InvalidLocationError) as error:
                refuse_if_full(error)
                raise InvalidInput(
                    f"{self._name} cannot be read as OpenStreetMap data: {error}. Check that it is whole, "
                    "or download it again."
                ) from None

    def _check_format(self) -> str:
        with self._path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            file.seek(max(self._path.stat().st_size - HEAD_BYTES, 0))
            tail = file.read()
        if not (form := format_of(head) or _COMPRESSED.get(head[:2])):
            raise InvalidInput(f"{self._name} is neither OpenStreetMap's PBF nor its XML.")
        if form == "osm" and (remark := _REMARK.search(tail)):
            raise Incomplete(self._name, remark[1].decode(errors="replace"))
        return form

    def _passes(self, everywhere: Locations) -> Iterator[Element]:
        named = KeyFilter(*tagging.NAME_KEYS), KeyFilter(*tagging.MAIN_KEYS)
        areas: list[tuple[tagging.Tags, array[int]]] = []
        for found in self._read(NODE | RELATION, everywhere.handler, *named):
            if found.is_node():
                yield from self._node(found)
            elif found.tags.get("type") in tagging.AREA_RELATIONS:
                edges = (
                    part.ref for part in found.members if part.type == "w" and part.role in tagging.EDGE_ROLES
                )
                areas.append((_tags(found), array("q", edges)))

        nearby = everywhere.within(self._near) if everywhere.path and self._near else everywhere
        thinned = nearby is not everywhere
        unfinished: dict[int, tagging.Tags] = {}
        for way in self._read(WAY, *named, nearby.handler):
            if thinned and not _is_near(way):
                self.left_out[FAR] += 1
            elif line := self._whole_line(way):
                yield Element(_tags(way), line)
            else:
                unfinished[way.id] = _tags(way)

        lines: dict[int, Any] = {}
        if thinned and areas:
            touching = set()
            for way in self._ways(array("q", (edge for _, edges in areas for edge in edges)), nearby.handler):
                if _is_near(way):
                    touching.add(way.id)
                    if line := self._whole_line(way):
                        lines[way.id] = shapely.from_wkb(line)
            kept = [area for area in areas if not touching.isdisjoint(area[1])]
            self.left_out[FAR] += len(areas) - len(kept)
            areas = kept
        needed = {*unfinished, *(edge for _, edges in areas for edge in edges)}
        lines |= self._lines(needed - lines.keys(), everywhere)
        yield from (Element(tags, lines.get(way)) for way, tags in unfinished.items())
        for tags, members in areas:
            yield Element(tags, shaping.enclosed([lines[edge] for edge in members if edge in lines]))

    def _node(self, node: Any) -> Iterator[Element]:
        location = node.location
        if not location.valid():
            yield Element(_tags(node), None)
        elif self._near is None or self._near.has(location.lat, location.lon):
            yield Element(_tags(node), self._wkb.create_point(location))
        else:
            self.left_out[FAR] += 1

    def _whole_line(self, way: Any) -> str | None:
        try:
            return self._wkb.create_linestring(way)
        except osmium.InvalidLocationError, RuntimeError:
            return None

    def _lines(self, ids: set[int], locations: Locations) -> dict[int, Any]:
        """As much of these ways as the file holds: an extract may end in the middle of one."""
        points = {way.id: _points(way, {}) for way in self._ways(ids, locations.handler) if way.id in ids}
        # Overpass writes locations into the ways themselves, and an editor gives new nodes negative ids,
        # which the index does not take.
        if odd := {way for way, found in points.items() if way < 0 or not found}:
            new = self._new_nodes() if min(odd) < 0 and not locations.path else {}
            handlers = (locations.handler,) if new else ()
            points |= {way.id: _points(way, new) for way in self._ways(odd, *handlers) if way.id in odd}
        return {way: shapely.linestrings(found) for way, found in points.items() if len(found) > 1}

    def _new_nodes(self) -> dict[int, tuple[float, float]]:
        nodes = (node for node in self._read(NODE) if node.id < 0 and node.location.valid())
        return {node.id: (node.lon, node.lat) for node in nodes}

    def _ways(self, ids: Collection[int], *handlers: Any) -> Iterator[Any]:
        """The ways with these ids, and maybe others: the filter is a bitmap, which only real ids fit."""
        if ids:
            real = min(ids) > 0 and max(ids) < 2**32
            yield from self._read(WAY, IdFilter(ids) if real else EntityFilter(WAY), *handlers)

    def _read(self, entities: Any, *handlers: Any) -> Iterator[Any]:
        # An absolute path cannot be taken for an address, which osmium would download.
        with osmium.io.Reader(osmium.io.File(self._path.absolute(), self._format), entities) as reader:
            yield from osmium.OsmFileIterator(reader, *handlers)


def _tags(found: Any) -> dict[str, str]:
    # Running off the end raises in C++, which costs more than all the tags.
    return dict(islice(found.tags, len(found.tags)))


def _is_near(way: Any) -> bool:
    """Whether an end or the middle of a way was among the nodes near the photos."""
    nodes = way.nodes
    count = len(nodes)
    return count > 0 and any(nodes[at].location.valid() for at in (0, count // 2, count - 1))


def _points(way: Any, new: dict[int, tuple[float, float]]) -> list[tuple[float, float]]:
    points = ((node.lon, node.lat) if node.location.valid() else new.get(node.ref) for node in way.nodes)
    return [point for point in points if point]
