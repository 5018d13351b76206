"""`GraphService`: the paper's authoritative communities."""

import polars as pl

from byway.errors import NotReady
from byway.runtime.call import Call
from byway.runtime.node import Node
from byway.runtime.reader import Reader, View
from byway.v1.graph_pb2 import Community, ListCommunitiesRequest, ListCommunitiesResponse

# Bounds the cost of a call. The people left out hold the least authority.
_MAX_PEOPLE = 5_000
_DEFAULT_LIMIT, _MAX_LIMIT, _MEMBERS_SHOWN = 20, 100, 100


class Api:
    def __init__(self, node: Node) -> None:
        self._reader = Reader(node, "graph")

    def list_communities(self, request: ListCommunitiesRequest, call: Call) -> ListCommunitiesResponse:
        view = self._reader.city(call, request.city, request.wait)
        communities = view.cached("communities", ["social", "friends"], lambda _: _communities(view))
        return ListCommunitiesResponse(
            communities=communities[: request.limit or _DEFAULT_LIMIT], freshness=view.freshness
        )


def _communities(view: View) -> list[Community]:
    import networkx as nx

    people, friends = view.table("social"), view.table("friends")
    if people is None or friends is None or people["social"].is_nan().all():
        raise NotReady(
            f"Communities need friendships and stated homes in {view.city.name}. Import them with "
            "`byway import --friends FILE --users FILE`."
        )
    people = people.sort(["social", "key"], descending=True).head(_MAX_PEOPLE).with_row_index("rank")
    for end in ("person", "friend"):
        friends = friends.join(
            people.select(pl.col("rank").alias(f"{end}_rank"), pl.col("key").alias(end)), on=end
        )
    graph = nx.Graph(friends.select("person_rank", "friend_rank").sort(pl.all()).rows())
    found = []
    for ranks in nx.community.louvain_communities(graph, seed=0):
        members = people[sorted(ranks)]
        shown = members.head(_MEMBERS_SHOWN)
        seeds, social = int((members["home"] == 1).sum()), float(members["social"].sum())
        found.append(
            Community(
                people=len(ranks),
                seeds=seeds,
                social=social,
                user_ids=shown["user_id"],
                sources=shown["source"],
            )
        )
    return sorted(found, key=lambda community: -community.social)[:_MAX_LIMIT]
