"""An invented village, and the forms in which OpenStreetMap's tools would write it."""

import json

import osmium
import shapely
from osmium.osm import mutable

LAT, LON = 35.0, 135.75
# Metres in a degree there.
NORTH, EAST = 111_195, 91_086


def at(east_m, north_m):
    return round(LON + east_m / EAST, 7), round(LAT + north_m / NORTH, 7)


def square(east_m, north_m, side_m):
    return [
        at(east_m + x * side_m, north_m + y * side_m) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))
    ]


class Map:
    def __init__(self):
        self.ids, self.node_tags, self.ways, self.relations = {}, {}, [], []

    def node(self, point, **tags):
        node = self.ids.setdefault(point, len(self.ids) + 1)
        self.node_tags.setdefault(node, {}).update(tags)
        return node

    def way(self, points, **tags):
        self.ways.append((points, [self.node(point) for point in points], tags))
        return len(self.ways)

    def area(self, outer, inner=(), **tags):
        members = [(self.way(points), "outer") for points in outer]
        members += [(self.way(points), "inner") for points in inner]
        self.relations.append((members, {"type": "multipolygon"} | tags))

    def write(self, path, without=(), shuffled=False):
        """An extract in the format that the path names, `without` the nodes at some points."""
        with osmium.SimpleWriter(path) as file:
            for point, node in list(self.ids.items())[:: -1 if shuffled else 1]:
                if point not in without:
                    file.add(mutable.Node(id=node, location=point, tags=self.node_tags[node]))
            for way, (_, nodes, tags) in enumerate(self.ways, 1):
                file.add(mutable.Way(id=way, nodes=nodes, tags=tags))
            for relation, (members, tags) in enumerate(self.relations, 1):
                file.add(mutable.Relation(id=relation, members=[("w", *each) for each in members], tags=tags))
        return path

    def overpass(self, geometry=True, **more):
        """An answer to `out geom`, or else to `out body; >; out skel`."""

        def drawn(way):
            return {"geometry": [{"lat": y, "lon": x} for x, y in self.ways[way - 1][0]]} if geometry else {}

        elements = [
            {"type": "relation", "id": n, "tags": tags}
            | {"members": [{"type": "way", "ref": way, "role": role} | drawn(way) for way, role in members]}
            for n, (members, tags) in enumerate(self.relations, 1)
        ]
        elements += [
            {"type": "way", "id": n, "nodes": nodes, "tags": tags} | drawn(n)
            for n, (_, nodes, tags) in enumerate(self.ways, 1)
        ]
        elements += [
            {"type": "node", "id": n, "lat": y, "lon": x, "tags": self.node_tags[n]}
            for (x, y), n in self.ids.items()
        ]
        kept = [each for each in elements if each["tags"] or not geometry]
        return json.dumps({"version": 0.6, "generator": "Overpass API", "elements": kept} | more, indent=1)

    def shapes(self):
        """Each tagged object's tags and shape. As in `osmium export`, a closed way is a line and an area."""
        for point, node in self.ids.items():
            if self.node_tags[node]:
                yield self.node_tags[node], shapely.Point(point)
        for points, _, tags in self.ways:
            if tags:
                yield tags, shapely.LineString(points)
            if tags and points[0] == points[-1]:
                yield tags, shapely.MultiPolygon([shapely.Polygon(points[::-1])])
        for members, tags in self.relations:
            edges = [self.ways[way - 1][0] for way, _ in members]
            yield tags, shapely.build_area(shapely.MultiLineString(edges))


def features(shapes):
    return [
        {"type": "Feature", "properties": properties, "geometry": shapely.geometry.mapping(shape)}
        for properties, shape in shapes
    ]


def collection(shapes):
    return json.dumps({"type": "FeatureCollection", "features": features(shapes)})


def village():
    town = Map()
    town.node(
        at(0, 0),
        name="清水寺",
        amenity="place_of_worship",
        religion="buddhist",
        wikidata="Q1",
        wikipedia="ja:清水寺",
        website="www.example.org",
        opening_hours="Mo-Su 06:00-18:00; PH off",
        old_name='北"観音"寺',
        phone="1",
        **{"name:en": "Clear Water Temple", "name:ja-Hira": "きよみずでら", "name:etymology": "a spring"},
    )
    town.node(at(10, 0), amenity="bench")
    town.node(at(20, 0), name="Stop", public_transport="stop_position")
    town.way(square(100, 100, 200), name="Park", leisure="park", barrier="fence", sport="boules;chess")
    town.way(square(400, 100, 40), name="Circus", highway="primary", junction="roundabout")
    town.way(square(500, 100, 40), name="Market", highway="pedestrian", area="yes")
    town.way([at(n * 50, -200 + n % 2) for n in range(101)], name="River", waterway="river")
    crossing = {"bridge": "yes", "bridge:name": "Old Bridge", "name:fr": "Grande Rue"}
    town.way([at(0, -250), at(0, -150)], name="High Street", highway="primary", **crossing)
    town.way([at(0, 900), at(99, 900)], name="Village - Town", boundary="administrative", admin_level="8")
    shore = square(1000, 1000, 300)
    town.area([shore[:3], shore[2:]], [square(1100, 1100, 100)], name="Lake", natural="water")
    border = {"type": "boundary", "boundary": "administrative"}
    town.area([square(-500, -500, 2000)], name="Old Town", admin_level="10", **border)
    town.area([square(-900, -900, 4000)], name="Province", admin_level="4", **border)
    return town
