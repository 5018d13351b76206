"""Asking about people. Every call here needs the admin token."""

from collections.abc import Sequence

import polars as pl

from byway.client.base import Connection
from byway.questions.waiting import Waiting, wait_for
from byway.rpc.columns import from_columns
from byway.v1.ensemble_pb2 import ExportUsersRequest, GetUserRequest, GetUserResponse
from byway.v1.ensemble_pb2_grpc import EnsembleServiceStub
from byway.v1.graph_pb2 import Community, ListCommunitiesRequest
from byway.v1.graph_pb2_grpc import GraphServiceStub
from byway.v1.location_pb2 import ListRegionsRequest, Region
from byway.v1.location_pb2_grpc import LocationServiceStub
from byway.v1.temporal_pb2 import CityHistory, GetHistoryRequest
from byway.v1.temporal_pb2_grpc import TemporalServiceStub


class PeopleCalls(Connection):
    def users(
        self,
        city: str,
        method: str = "fused",
        limit: int = 0,
        all_methods: bool = False,
        wait: Waiting = "auto",
        also_methods: Sequence[str] = (),
    ) -> pl.DataFrame:
        """A city's people by `authority`, the score of `method`, with every other score and the evidence.

        `location`, `svm` and `dwe` settle slowly, and may be null unless they are the `method`, are
        among `also_methods`, or `all_methods` is set.
        """
        request = ExportUsersRequest(
            city=city,
            method=method,
            limit=limit,
            all_methods=all_methods,
            also_methods=also_methods,
            wait=self._waiting(wait),
        )
        pieces = [
            from_columns(answer.columns) for answer in self._stub(EnsembleServiceStub).ExportUsers(request)
        ]
        return pl.concat(pieces).with_columns(pl.col("person").reinterpret(signed=False))

    def user(
        self,
        city: str,
        user_id: str,
        source: str = "",
        method: str = "fused",
        all_methods: bool = False,
        wait: Waiting = "auto",
        also_methods: Sequence[str] = (),
    ) -> GetUserResponse:
        """One person's scores, history and reasons."""
        request = GetUserRequest(
            city=city,
            user_id=user_id,
            source=source,
            method=method,
            all_methods=all_methods,
            also_methods=also_methods,
            wait=self._waiting(wait),
        )
        return self._stub(EnsembleServiceStub).GetUser(request)

    def history(self, user_id: str, source: str = "", wait: Waiting = "applied") -> list[CityHistory]:
        """One person's visits to each tracked city."""
        request = GetHistoryRequest(user_id=user_id, source=source, wait=wait_for(wait))
        return list(self._stub(TemporalServiceStub).GetHistory(request).cities)

    def communities(self, city: str, limit: int = 0, wait: Waiting = "auto") -> list[Community]:
        """The groups of friends who know the city best."""
        request = ListCommunitiesRequest(city=city, limit=limit, wait=self._waiting(wait))
        return list(self._stub(GraphServiceStub).ListCommunities(request).communities)

    def regions(self, city: str, wait: Waiting = "auto") -> list[Region]:
        """The location model's regions, largest first."""
        request = ListRegionsRequest(city=city, wait=self._waiting(wait))
        return list(self._stub(LocationServiceStub).ListRegions(request).regions)
