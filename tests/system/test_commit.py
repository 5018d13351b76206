"""A crash at each step of the commit, and a worker that goes on after losing its shard."""

import itertools
import threading
from collections import Counter, defaultdict

import pytest

from byway import topology
from byway.engine.bus.kafka_subscription import KafkaSubscription
from byway.engine.scheduling import worker
from byway.engine.store import ledger
from tests.system.answers import answers, assert_same, fresh_answers
from tests.system.deployments import on_servers, real_settings
from tests.system.histories import play, random_history

WORKERS = {name for name, entry in topology.WORKERS.items() if entry.topic != topology.PHOTOS}
STEPS = [
    "before publish",
    "during publish",
    "after publish",
    "after stage",
    "before commit",
    "after commit",
    "before offset",
    "fenced",
]


class Crash(Exception):
    """Like any failure, it makes the worker drop all that it holds in memory."""


class Saboteur:
    """Lets each worker through a step a few times, then crashes it there. The steps take turns."""

    def __init__(self):
        self.crashes, self.armed = Counter(), True
        self._passes = defaultdict(itertools.count)

    def due(self, step):
        place = threading.current_thread().name, step
        due = self.armed and place[0] in WORKERS and next(self._passes[place]) == 3 + STEPS.index(step)
        self.crashes[place] += due
        return due

    def at(self, step):
        if self.due(step):
            raise Crash

    def wrap(self, node):
        publish, stage, commit = node.bus.publish, node.store.stage, node.store.commit

        def publishing(messages):
            self.at("before publish")
            if self.due("during publish"):
                publish(messages[: len(messages) // 2])
                raise Crash
            offsets = publish(messages)
            self.at("after publish")
            return offsets

        def staging(*arguments):
            stage(*arguments)
            self.at("after stage")

        def committing(name, head, changes):
            self.at("before commit")
            if self.due("fenced"):
                node.store.claim(name, int(head["_id"]))
            commit(name, head, changes)
            self.at("after commit")

        node.bus.publish, node.store.stage, node.store.commit = publishing, staging, committing


@pytest.fixture
def saboteur(monkeypatch):
    saboteur, tell_kafka = Saboteur(), KafkaSubscription.commit
    monkeypatch.setattr(
        KafkaSubscription, "commit", lambda *given: saboteur.at("before offset") or tell_kafka(*given)
    )
    monkeypatch.setattr(ledger, "_INLINE_BYTES", 0)
    monkeypatch.setattr(worker, "_RETRY_S", 0.05)
    return saboteur


def test_a_crash_at_any_step_of_any_workers_commit_changes_no_result(kafka, mongo, saboteur):
    steps = random_history(11, photos=1500)
    with on_servers(real_settings(kafka, mongo), saboteur.wrap) as client:
        for number, step in enumerate(steps):
            play([step], client)
            if number % 3 == 0:
                client.wait()
        client.wait(settled=True)
        saboteur.armed = False
        found = answers(client)
    # Only ingest publishes.
    expected = {
        (name, step) for name in WORKERS for step in STEPS if name == "ingest" or "publish" not in step
    }
    assert set(+saboteur.crashes) == expected
    assert_same(found, fresh_answers(steps))
