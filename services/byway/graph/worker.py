"""Graph's worker: scores each city's people on the network that `edges` stores."""

from weakref import WeakValueDictionary

from byway.core.authority.social.model import SocialModel
from byway.core.authority.social.network import HOME, Network
from byway.core.model import MAIN
from byway.engine.commit.results import Output
from byway.engine.frontier import Frontier, earliest
from byway.engine.node import Node
from byway.engine.reading.progress import Progress, applied
from byway.engine.reading.reader import Reader
from byway.engine.scheduling.city_head import CityHead
from byway.engine.scheduling.city_shard import CityShard
from byway.engine.scheduling.city_spec import CityWorkerSpec
from byway.engine.scheduling.upstream import PATIENCE_S

_NETWORK_TABLES = {"friendships": ("person", "friend"), "users": HOME}


class StoredNetwork(Network):
    """Held once in a process, for as long as a city's model has it."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._reader = Reader(node, "graph_edges")
        self._versions: dict[str, int] = {}

    def refresh(self) -> None:
        for head in self._reader.progress.heads():
            since = self._versions.get(head.id, 0)
            for _, table, delta in self._reader.shard_changes(head, [""], _NETWORK_TABLES, since):
                if delta.reset and since:
                    self.clear()
                    self._versions = {}
                    return self.refresh()
                if delta.rows is not None:
                    self.apply(table, delta.rows)
            self._versions[head.id] = head.version
        return None


_networks = WeakValueDictionary[Node, StoredNetwork]()


def _network_of(node: Node) -> StoredNetwork:
    return _networks.setdefault(node, StoredNetwork(node))


class GraphHead(CityHead):
    network: list[int] = []  # the `ledgers_version` of each shard of `edges`, as last seen


class GraphShard(CityShard):
    head: GraphHead
    head_type = GraphHead

    def pull(self, goal: Frontier) -> Frontier:
        """Also notes changes to the network, which concern every city."""
        reached = super().pull(goal)
        heads = Progress(self.node, "graph_edges").reach(goal, PATIENCE_S)
        if (versions := [head.ledgers_version for head in heads]) != self.head.network:
            self.head.network = versions
            for city in self.head.tracked:
                if self.ledgers.get(city, "members").used or self.models.is_loading(city):
                    self.touch(city)
                else:
                    # Nobody needs a score yet. The first to come has the city loaded and solved afresh.
                    self.unload(city)
        return earliest([reached, applied(heads)])


WORKER = CityWorkerSpec(
    name="graph",
    shard=GraphShard,
    model=lambda node, city: SocialModel(_network_of(node), city),
    facts={},
    upstream={"temporal": {"members": ("user_id", "source")}},
    outputs={"social": Output(relative=True), "friends": Output()},
    lanes={MAIN: ()},
)
