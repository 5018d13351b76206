"""`LocationService`."""

from byway.engine.reading.interface import Reading
from byway.location.answers import city_regions
from byway.rpc.call import Call
from byway.v1.location_pb2 import ListRegionsRequest, ListRegionsResponse


class Api:
    def __init__(self, reader: Reading) -> None:
        self._reader = reader

    def list_regions(self, request: ListRegionsRequest, call: Call) -> ListRegionsResponse:
        view = self._reader.city(call, request.city, request.wait, ["location"])
        return ListRegionsResponse(regions=city_regions(view), freshness=view.freshness)
