"""A city's communities as the API's messages. It needs no server."""

from byway.core.authority.social.communities import find_communities
from byway.core.model import CityTables
from byway.v1.graph_pb2 import Community

_DEFAULT_LIMIT = 20


def top_communities(tables: CityTables, limit: int) -> list[Community]:
    communities = tables.cached("communities", ["social", "friends"], lambda _: find_communities(tables))
    return [Community(**each) for each in communities[: limit or _DEFAULT_LIMIT]]
