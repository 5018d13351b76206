"""The elements of an Overpass answer, whether it was asked for with `out geom`, `out center` or its nodes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import shapely

from byway.errors import InvalidInput
from byway.sources.osm import exports, shaping, tagging
from byway.sources.osm.collecting import Element

Point = tuple[float, float]
Json = Mapping[str, Any]


class Incomplete(InvalidInput):
    """Overpass gave up on a query, and said so only in a remark at the end of its answer."""

    def __init__(self, name: str, remark: object) -> None:
        super().__init__(
            f"{name} is incomplete, since Overpass gave up: {str(remark).strip()[:300].rstrip('.')}. "
            "Ask again later, or for a smaller area."
        )


def elements(name: str, objects: Iterable[Json]) -> Iterator[Element]:
    """The tagged ones among an answer's `elements`."""
    parts = _Parts()
    waiting: list[Json] = []
    try:
        for each in objects:
            parts.note(each)
            if not each.get("tags"):
                continue
            if each["type"] == "relation" and each["tags"].get("type") not in tagging.AREA_RELATIONS:
                continue
            if (shape := parts.shape(each, by_id=False)) is None:
                waiting.append(each)
            else:
                yield Element(exports.tags_of(each["tags"]), shape)
        # The nodes of a way usually come after it.
        yield from (Element(exports.tags_of(each["tags"]), parts.shape(each, by_id=True)) for each in waiting)
    except (LookupError, TypeError, AttributeError, ValueError, shapely.errors.ShapelyError) as error:
        if isinstance(error, UnicodeError):
            raise
        raise InvalidInput(
            f"{name} has an element that is not as Overpass writes them ({error!r}). Export it again."
        ) from None


class _Parts:
    """The nodes and ways that other elements may name by id."""

    def __init__(self) -> None:
        self._nodes: dict[str, Point] = {}
        self._ways: dict[str, list[str]] = {}

    def note(self, element: Json) -> None:
        if element["type"] == "node" and "lat" in element:
            self._nodes[element["id"]] = _point(element)
        elif "nodes" in element and "geometry" not in element:
            self._ways[element["id"]] = element["nodes"]

    def shape(self, element: Json, by_id: bool) -> Any:
        """Its shape by what it holds itself or, `by_id`, also by the elements that it names."""
        if "lat" in element:
            return shapely.points(_point(element))
        if element["type"] == "way" and (line := self._line(element, element["id"] if by_id else None)):
            return line
        members = element.get("members", ())
        edges = (part for part in members if part["type"] == "way" and part["role"] in tagging.EDGE_ROLES)
        if lines := [line for edge in edges if (line := self._line(edge, edge["ref"] if by_id else None))]:
            return shaping.enclosed(lines)
        return shapely.points(_point(element["center"])) if by_id and "center" in element else None

    def _line(self, way: Json, way_id: str | None) -> Any:
        if "geometry" in way:
            points = [_point(point) for point in way["geometry"] if point]
        else:
            points = [self._nodes[node] for node in self._ways.get(way_id or "", ()) if node in self._nodes]
        return shapely.linestrings(points) if len(points) > 1 else None


def _point(located: Json) -> Point:
    return float(located["lon"]), float(located["lat"])
