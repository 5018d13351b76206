"""`LocationService`."""

from byway.engine.reading.interface import Reading
from byway.errors import NotReady
from byway.rpc.call import Call
from byway.v1.location_pb2 import ListRegionsRequest, ListRegionsResponse, Region


class Api:
    def __init__(self, reader: Reading) -> None:
        self._reader = reader

    def list_regions(self, request: ListRegionsRequest, call: Call) -> ListRegionsResponse:
        view = self._reader.city(call, request.city, request.wait, ["location"])
        if (regions := view.table("regions")) is None:
            raise NotReady(
                f"{view.city.name} has no regions yet. "
                "They need photos with exact coordinates; if it has some, "
                "ask for a settled answer."
            )
        response = ListRegionsResponse(freshness=view.freshness)
        for row in (
            regions.sort(["weight", "key"], descending=True)
            .drop("key", "gone", "version", strict=False)
            .iter_rows(named=True)
        ):
            first = row.pop("first_group")
            response.regions.append(Region(**row, groups=[first, 1 - first]))
        return response
