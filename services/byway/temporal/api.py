"""`TemporalService`."""

import polars as pl

from byway.core.arrays.keys import person_keys
from byway.core.records.fields import DEFAULT_SOURCE
from byway.engine.node import Node
from byway.engine.reading.reader import Reader
from byway.errors import NotFound
from byway.rpc.call import Call
from byway.v1.temporal_pb2 import CityHistory, GetHistoryRequest, GetHistoryResponse, Year

_COLUMNS = ("years", "year_days", "year_days_anywhere")


class Api:
    def __init__(self, node: Node) -> None:
        self._partitions, self._reader = node.partitions, Reader(node, "temporal")

    def get_history(self, request: GetHistoryRequest, call: Call) -> GetHistoryResponse:
        heads, freshness = self._reader.shards(call, request.wait)
        person = int(person_keys(request.source or DEFAULT_SOURCE, pl.Series([request.user_id.strip()]))[0])
        response = GetHistoryResponse(freshness=freshness)
        for (city, table), manifest in sorted(
            self._reader.manifests(heads[person % self._partitions]).items()
        ):
            if table == "history" and (rows := self._reader.table(manifest, _COLUMNS)) is not None:
                for lists in (
                    rows.filter(pl.col("key") == pl.lit(person, pl.UInt64)).select(_COLUMNS).iter_rows()
                ):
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
