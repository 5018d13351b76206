"""`GraphService`: the paper's authoritative communities."""

from byway.core.authority.social.communities import find_communities
from byway.engine.reading.interface import Reading
from byway.rpc.call import Call
from byway.v1.graph_pb2 import Community, ListCommunitiesRequest, ListCommunitiesResponse

_DEFAULT_LIMIT = 20


class Api:
    def __init__(self, reader: Reading) -> None:
        self._reader = reader

    def list_communities(self, request: ListCommunitiesRequest, call: Call) -> ListCommunitiesResponse:
        view = self._reader.city(call, request.city, request.wait)
        communities = view.cached("communities", ["social", "friends"], lambda _: find_communities(view))
        return ListCommunitiesResponse(
            communities=[Community(**each) for each in communities[: request.limit or _DEFAULT_LIMIT]],
            freshness=view.freshness,
        )
