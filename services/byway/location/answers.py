"""A city's regions as the API's messages. It needs no server."""

from byway.core.model import CityTables
from byway.errors import NotReady
from byway.v1.location_pb2 import Region


def city_regions(tables: CityTables) -> list[Region]:
    if (regions := tables.table("regions")) is None:
        raise NotReady(
            f"{tables.city.name} has no regions yet. "
            "They need photos with exact coordinates; if it has some, ask for a settled answer."
        )
    regions = regions.sort(["weight", "key"], descending=True).drop("key", "gone", "version", strict=False)
    return [
        Region(**row, groups=[first, 1 - first])
        for row, first in zip(regions.drop("first_group").to_dicts(), regions["first_group"], strict=True)
    ]
