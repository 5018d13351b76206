"""`GraphService`: the paper's authoritative communities."""

from byway.engine.reading.interface import Reading
from byway.graph.answers import top_communities
from byway.rpc.call import Call
from byway.v1.graph_pb2 import ListCommunitiesRequest, ListCommunitiesResponse


class Api:
    def __init__(self, reader: Reading) -> None:
        self._reader = reader

    def list_communities(self, request: ListCommunitiesRequest, call: Call) -> ListCommunitiesResponse:
        view = self._reader.city(call, request.city, request.wait)
        return ListCommunitiesResponse(
            communities=top_communities(view, request.limit), freshness=view.freshness
        )
