"""The paper's authoritative communities: circles of friends in which the social score gathers."""

from typing import Any

import polars as pl

from byway.core.model import CityTables
from byway.errors import NotReady

# Bounds the cost of a call. The people left out hold the least authority.
_MAX_PEOPLE = 5_000
_MOST_COMMUNITIES, _MEMBERS_SHOWN = 100, 100


def find_communities(tables: CityTables) -> list[dict[str, Any]]:
    """Each one's `people`, `seeds`, summed `social`, and first `user_ids` with their `sources`."""
    import networkx as nx

    people, friends = tables.table("social"), tables.table("friends")
    if people is None or friends is None or people["social"].is_nan().all():
        raise NotReady(
            f"Communities need friendships and stated homes in {tables.city.name}. Import them with "
            "`byway import --friends FILE --users FILE`."
        )
    people = people.sort(["social", "key"], descending=True).head(_MAX_PEOPLE).with_row_index("rank")
    for end in ("person", "friend"):
        friends = friends.join(
            people.select(pl.col("rank").alias(f"{end}_rank"), pl.col("key").alias(end)), on=end
        )
    graph = nx.Graph(friends.select("person_rank", "friend_rank").sort(pl.all()).rows())
    found: list[dict[str, Any]] = []
    for ranks in nx.community.louvain_communities(graph, seed=0):
        members = people[sorted(ranks)]
        shown = members.head(_MEMBERS_SHOWN)
        seeds, social = int((members["home"] == 1).sum()), float(members["social"].sum())
        found.append(
            {
                "people": len(ranks),
                "seeds": seeds,
                "social": social,
                "user_ids": shown["user_id"],
                "sources": shown["source"],
            }
        )
    return sorted(found, key=lambda community: -community["social"])[:_MOST_COMMUNITIES]
