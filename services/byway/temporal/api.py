"""`TemporalService`."""

import polars as pl

from byway.core.arrays.keys import person_keys
from byway.core.records.fields import DEFAULT_SOURCE
from byway.engine.reading.interface import Reading
from byway.errors import NotFound
from byway.rpc.call import Call
from byway.v1.temporal_pb2 import CityHistory, GetHistoryRequest, GetHistoryResponse, Year

_COLUMNS = ("years", "year_days", "year_days_anywhere")


class Api:
    def __init__(self, reader: Reading) -> None:
        self._reader = reader

    def get_history(self, request: GetHistoryRequest, call: Call) -> GetHistoryResponse:
        person = int(person_keys(request.source or DEFAULT_SOURCE, pl.Series([request.user_id.strip()]))[0])
        histories, freshness = self._reader.in_each_city(call, request.wait, person, "history", _COLUMNS)
        response = GetHistoryResponse(freshness=freshness)
        theirs = pl.col("key") == pl.lit(person, pl.UInt64)
        for city, rows in sorted(histories.items()):
            for lists in () if rows is None else rows.filter(theirs).select(_COLUMNS).iter_rows():
                years = [
                    Year(year=year, days=days, days_anywhere=anywhere)
                    for year, days, anywhere in zip(*lists, strict=True)
                ]
                response.cities.append(CityHistory(city=city, years=years))
        if not response.cities:
            raise NotFound(
                f"{request.user_id[:200]!r} has no photos in a tracked city. Check the id and its source."
            )
        return response
