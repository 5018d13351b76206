"""Frames as GeoJSON (RFC 7946)."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

Row = dict[str, Any]


def credits_of(rows: pl.DataFrame) -> list[str]:
    """Whom to credit for these rows' names and positions."""
    return sorted(set(filter(None, rows["credit"])))


def point(row: Row) -> Row:
    return {"type": "Point", "coordinates": [row["lon"], row["lat"]]}


def line(row: Row) -> Row:
    return {
        "type": "LineString",
        "coordinates": [[row[f"{end}_lon"], row[f"{end}_lat"]] for end in ("from", "to")],
    }


def outline(row: Row) -> Row:
    """The row's `outline`, or its point if it has none."""
    return json.loads(row["outline"]) if row["outline"] else point(row)


def to_geojson(rows: pl.DataFrame, geometry: Callable[[Row], object] = point) -> str:
    """A FeatureCollection, with every column but `outline` as a property."""
    features = [
        {
            "type": "Feature",
            **({"id": row["spot_id"]} if row.get("spot_id") else {}),
            "geometry": geometry(row),
            "properties": {name: value for name, value in row.items() if name != "outline"},
        }
        for row in rows.to_dicts()
    ]
    owed = credits_of(rows)
    credit = {"attribution": "; ".join(owed)} if owed else {}
    return json.dumps(
        {"type": "FeatureCollection", **credit, "features": features}, ensure_ascii=False, allow_nan=False
    )
