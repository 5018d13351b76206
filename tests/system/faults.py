"""Seven processes on Apache Kafka and MongoDB, and the faults that can be done to them."""

import random
import shutil
import signal
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

from byway import Client
from byway.topology import CITIES, INPUT
from deploy.local.cluster import SERVICES, Cluster
from deploy.local.replicated import ReplicatedKafka, ReplicatedMongo
from deploy.local.servers import Kafka, Mongo

PARTITIONS, SESSION_S = 3, 3
# Long enough for the other nodes to choose a successor, and for that to take writes.
OUTAGE_S = {"leader": 9, "primary": 16}
WORKERS = [name for name in SERVICES if name != "gateway"]
# Each kind of fault, and what it can be done to.
FAULTS = {
    "kill": SERVICES,
    "restart": SERVICES,
    "freeze": WORKERS,
    "scale": WORKERS,
    "crash": ("kafka", "mongo"),
}
FAILOVERS = {"depose": ("leader", "primary"), "stall": ("leader", "primary"), "wipe": ("leader",)}


@dataclass
class Deployment:
    kafka: Kafka | ReplicatedKafka
    mongo: Mongo | ReplicatedMongo
    cluster: Cluster
    client: Client
    chance: random.Random = field(default_factory=lambda: random.Random(0))

    def suffer(self, fault):
        """Returns once what was disturbed, as in "kill spot", is running again."""
        kind, target = fault.split()
        getattr(self, kind)(target)

    def kill(self, service):
        self.cluster.kill(service)
        self.cluster.start(service)

    def restart(self, service):
        self.cluster.stop(service)
        assert self.cluster.processes[service][0].returncode == 0
        self.cluster.start(service)

    def freeze(self, service):
        """Stops a worker until another has claimed its shards, then lets it go on from where it was."""
        [frozen] = self.cluster.processes[service]
        self.cluster.pause(service)
        try:
            successor = self.cluster.add_replica(service)
            time.sleep(2 * SESSION_S)
            successor.wait_ready()
        finally:
            self.cluster.resume(service)
        frozen.wait_ready()
        time.sleep(1)
        self.cluster.scale(service, 1)

    def scale(self, service):
        self.cluster.scale(service, 3)
        time.sleep(SESSION_S)
        self.cluster.scale(service, 1)

    def crash(self, server):
        """Kills every node at once."""
        getattr(self, server).kill()
        getattr(self, server).start()

    def depose(self, role):
        with self._outage(role) as node:
            node.kill()

    def stall(self, role):
        """The node wakes up believing that it still leads."""
        with self._outage(role) as node:
            node.send(signal.SIGSTOP)

    def wipe(self, role):
        """The broker comes back without its copy of Byway's topics."""
        with self._outage(role) as node:
            node.kill()
            for folder in node.data.glob(f"{self.cluster.namespace}.*"):
                shutil.rmtree(folder)

    @contextmanager
    def _outage(self, role):
        topic = f"{self.cluster.namespace}.{self.chance.choice([INPUT, INPUT, CITIES])}"
        servers = self.kafka if role == "leader" else self.mongo
        node = (
            servers.leader(topic, self.chance.randrange(PARTITIONS))
            if role == "leader"
            else servers.primary()
        )
        try:
            yield node
            time.sleep(OUTAGE_S[role])
        finally:
            node.send(signal.SIGCONT)
        servers.start()


@contextmanager
def deployment(folder, replicated=(), quiet_s=1):
    """The `replicated` servers have three nodes. Fits rerun unasked `quiet_s` after a write."""
    env = {
        "BYWAY_PARTITIONS": str(PARTITIONS),
        "BYWAY_KAFKA_SESSION_TIMEOUT_S": str(SESSION_S),
        "BYWAY_SETTLE_QUIET_S": str(quiet_s),
    }
    with (
        (ReplicatedKafka if "kafka" in replicated else Kafka)(folder / "kafka") as kafka,
        (ReplicatedMongo if "mongo" in replicated else Mongo)(folder / "mongo") as mongo,
        Cluster(kafka.address, mongo.uri, folder / "logs", env) as cluster,
        Client(cluster.address) as client,
    ):
        yield Deployment(kafka, mongo, cluster, client)
