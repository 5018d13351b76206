"""Apache Kafka and MongoDB with three nodes each, on loopback, for trying failovers."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from kafka import KafkaAdminClient
from kafka.errors import KafkaError
from pymongo import MongoClient
from pymongo.errors import PyMongoError

from deploy.local.process import LOOPBACK, Ports, Process, listening
from deploy.local.servers import Kafka, Mongo

_NODES = (1, 2, 3)
_PATIENCE_S = 180


class _Nodes[Node: Process]:
    """They run while the context is open."""

    nodes: Sequence[Node]

    def start(self) -> None:
        """Starts those that are not running, and waits until every copy has caught up."""
        for node in self.nodes:
            node.launch()
        for node in self.nodes:
            node.wait_ready()
        _eventually(self._whole)

    def kill(self) -> None:
        for node in self.nodes:
            node.kill()

    def _whole(self) -> bool:
        raise NotImplementedError

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.close()


class ReplicatedKafka(_Nodes[Kafka]):
    """Each broker is also a controller. They keep Kafka's default of one copy for a new topic."""

    def __init__(self, folder: Path) -> None:
        self._ports = Ports()
        controllers = {number: f"{LOOPBACK}:{self._ports.take()}" for number in _NODES}
        shared = {
            "controller.quorum.voters": ",".join(f"{number}@{each}" for number, each in controllers.items()),
            "offsets.topic.replication.factor": len(_NODES),
            "replica.lag.time.max.ms": 6000,
            # Otherwise the first broker would lead nothing for a while after each of its faults.
            "leader.imbalance.check.interval.seconds": 10,
        }

        def broker(number: int) -> Kafka:
            return Kafka(folder / str(number), None, shared | {"node.id": number}, controllers[number])

        with ThreadPoolExecutor() as pool:
            self.nodes = list(pool.map(broker, _NODES))
        self.address = ",".join(node.address for node in self.nodes)

    def leader(self, topic: str, partition: int) -> Kafka:
        def ask() -> Kafka | None:
            numbers = [
                each["leader_id"]
                for each in self._partitions([topic])
                if each["partition_index"] == partition
            ]
            return self.nodes[_NODES.index(numbers[0])] if numbers[0] in _NODES else None

        return _eventually(ask)

    def _whole(self) -> bool:
        return all(len(each["isr_nodes"]) == len(each["replica_nodes"]) for each in self._partitions(None))

    def _partitions(self, topics: list[str] | None) -> list[dict[str, Any]]:
        with closing(KafkaAdminClient(bootstrap_servers=self.address, request_timeout_ms=5000)) as admin:
            return [each for topic in admin.describe_topics(topics) for each in topic["partitions"]]

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._ports.release()


class _Member(Mongo):
    def _is_ready(self) -> bool:
        return listening(self._port)


class ReplicatedMongo(_Nodes[Mongo]):
    def __init__(self, folder: Path) -> None:
        self.nodes = [_Member(folder / str(number)) for number in _NODES]
        self.uri = f"mongodb://{','.join(node.address for node in self.nodes)}/?replicaSet=rs0"

    def primary(self) -> Mongo:
        return _eventually(
            lambda: next((n for n in self.nodes if _ask(n, "hello")["isWritablePrimary"]), None)
        )

    def _whole(self) -> bool:
        hellos = [_ask(node, "hello") for node in self.nodes]
        if not any("setName" in hello for hello in hellos):
            members = [{"_id": number, "host": node.address} for number, node in enumerate(self.nodes)]
            quick = {"electionTimeoutMillis": 4000, "heartbeatIntervalMillis": 500}
            _ask(self.nodes[0], "replSetInitiate", {"_id": "rs0", "members": members, "settings": quick})
        primaries, secondaries = (
            sum(hello[role] for hello in hellos) for role in ("isWritablePrimary", "secondary")
        )
        return bool(primaries == 1 and secondaries == len(_NODES) - 1)


def _ask(node: Mongo, *command: Any) -> dict[str, Any]:
    client: MongoClient[dict[str, Any]]
    with MongoClient(node.uri, serverSelectionTimeoutMS=2000) as client:
        return client.admin.command(*command)


def _eventually[Value](ask: Callable[[], Value | None]) -> Value:
    until = time.monotonic() + _PATIENCE_S
    while time.monotonic() < until:
        with suppress(KafkaError, PyMongoError):
            if answer := ask():
                return answer
        time.sleep(0.3)
    raise RuntimeError(f"The servers have not recovered within {_PATIENCE_S} s.")
