"""Faults under load, on seven processes with Apache Kafka and MongoDB: `python -m tests.system.chaos`."""

import argparse
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from byway import Client
from byway.errors import NotFound, Unavailable
from deploy.local.cluster import SERVICES, Cluster
from deploy.local.servers import Kafka, Mongo
from tests.system.answers import answers, assert_same, fresh_answers
from tests.system.histories import Current, play, random_history

SESSION_S = 3
WORKERS = [name for name in SERVICES if name != "gateway"]


@dataclass
class Deployment:
    kafka: Kafka
    mongo: Mongo
    cluster: Cluster
    client: Client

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
            assert successor.healthy()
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
        getattr(self, server).kill()
        getattr(self, server).start()

    def faults(self):
        """Every fault, by name."""
        targets = {
            "kill": SERVICES,
            "restart": SERVICES,
            "freeze": WORKERS,
            "scale": WORKERS,
            "crash": ("kafka", "mongo"),
        }
        return {
            f"{kind} {name}": partial(getattr(self, kind), name) for kind in targets for name in targets[kind]
        }


@contextmanager
def deployment(folder):
    env = {
        "BYWAY_PARTITIONS": "3",
        "BYWAY_KAFKA_SESSION_TIMEOUT_S": str(SESSION_S),
        "BYWAY_SETTLE_QUIET_S": "1",
    }
    with (
        Kafka(folder / "kafka") as kafka,
        Mongo(folder / "mongo") as mongo,
        Cluster(kafka.address, mongo.uri, folder / "logs", env) as cluster,
        Client(cluster.address) as client,
    ):
        yield Deployment(kafka, mongo, cluster, client)


class Outcome(NamedTuple):
    acknowledged: int  # photo records, edits and deletions included
    lost: int
    duplicated: int
    difference: str  # from `analyze()`


def run(deployed, names, seed, folder, report=lambda line: None):
    """Sends a random history, a share of it during each fault, and compares the end with a calm run."""
    steps, chance = random_history(seed, photos=250 * len(names), largest_batch=50), random.Random(seed)
    with ThreadPoolExecutor(1) as sender:
        for number, name in enumerate(names):
            share = steps[len(steps) * number // len(names) : len(steps) * (number + 1) // len(names)]
            began, sending = time.monotonic(), sender.submit(_send, deployed.client, share)
            time.sleep(chance.uniform(0.1, 0.8))
            deployed.faults()[name]()
            sending.result()
            _persist(deployed.client.wait)
            report(f"{number + 1}. {name}: caught up after {time.monotonic() - began:.1f} s")
    found, current = _persist(partial(answers, deployed.client)), play(steps, Current())
    surplus = pl.concat(
        _surplus(found[f"{city.id} users"], current, city) for city in current.cities.values()
    )
    try:
        assert_same(found, fresh_answers(steps))
        difference = ""
    except AssertionError as error:
        difference = str(error) or "The cities differ."
    sent = sum(step[2].height for step in steps if step[:2] == ("send", "photos"))
    return Outcome(sent, -surplus.clip(upper_bound=0).sum(), surplus.clip(0).sum(), difference)


def _send(client, steps):
    for step in steps:
        _persist(partial(play, [step], client))
        time.sleep(0.2)


def _persist(action):
    """Repeats a call as a careful caller would: until it is acknowledged."""
    until, repeated = time.monotonic() + 180, False
    while True:
        try:
            return action()
        except NotFound:
            if repeated:
                return None  # A removal took effect, and only its answer was lost.
            raise
        except Unavailable:
            if time.monotonic() > until:
                raise
            repeated = True
            time.sleep(0.2)


def _surplus(users, current, city):
    """For each person, the photos that Byway counts in the city less those that the history leaves there."""
    counts = [users.select("source", "user_id", "photos")]
    for source in {source for source, *_ in current.records}:
        photos = current.frame("photos", source)
        inside = photos.filter(city.contains(photos["lat"].to_numpy(), photos["lon"].to_numpy()))
        counts.append(inside.select(pl.lit(source).alias("source"), "user_id", photos=pl.lit(-1, pl.Int64)))
    return pl.concat(counts).group_by("source", "user_id").sum()["photos"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    with tempfile.TemporaryDirectory() as scratch, deployment(Path(scratch)) as deployed:
        names = random.Random(options.seed).choices(list(deployed.faults()), k=options.faults)
        outcome = run(deployed, names, options.seed, Path(scratch), partial(print, flush=True))
    print(f"Acknowledged {outcome.acknowledged:,}, lost {outcome.lost:,}, duplicated {outcome.duplicated:,}.")
    print(outcome.difference or "Every answer equals that of analyze().")
    sys.exit(any(outcome[1:]))


if __name__ == "__main__":
    main()
