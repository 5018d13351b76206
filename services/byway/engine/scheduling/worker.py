"""The loop that every worker runs: hold the shards that the bus assigns, and step each in turn."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager

from byway.engine import metrics
from byway.engine.bus.log import LONGEST_POLL_GAP_S, Message, Subscription
from byway.engine.commit.shard import Shard, WorkerSpec
from byway.engine.node import Node
from byway.engine.store.documents import Fenced
from byway.errors import BywayError

log = logging.getLogger(__name__)

_POLL_S = 0.5
_RETRY_S = 1.0
# By then a restored shard has met again the message that it failed on, if there was one.
_RECOVERED_S = 2.0


class Worker(threading.Thread):
    def __init__(self, node: Node, spec: WorkerSpec) -> None:
        super().__init__(name=spec.name, daemon=True)
        self._node, self._spec = node, spec
        self._shards: dict[int, Shard] = {}
        self._retry_at: dict[int, float] = {}
        self._restored_at: dict[int, float] = {}
        self._failures: dict[int, str] = {}
        self._beat = time.monotonic()
        self._round_at = 0.0

    @property
    def lively(self) -> bool:
        return self.is_alive() and time.monotonic() - self._beat < LONGEST_POLL_GAP_S

    def run(self) -> None:
        while not self._node.stopping.is_set():
            self._beat = time.monotonic()
            try:
                with closing(self._node.bus.subscribe(self._spec.topic, self.name)) as subscription:
                    while not self._node.stopping.is_set():
                        self._turn(subscription)
            except Exception as error:
                self._node.problems[self.name] = self._report(error)
                self._node.stopping.wait(_RETRY_S)
            self._shards.clear()

    def _turn(self, subscription: Subscription) -> None:
        self._beat = time.monotonic()
        for number, started in sorted(subscription.held().items()):
            if not started and self._retry_at.get(number, 0) <= self._beat:
                with self._attempt(number, subscription):
                    self._restore(number, subscription)
        timeout_s = min([_POLL_S, *(shard.due_in_s() for shard in self._shards.values())])
        batches: dict[int, list[Message]] = defaultdict(list)
        for message in self._gather(subscription, max(timeout_s, 0)):
            batches[message.partition].append(message)
        held = subscription.held()
        self._shards = {number: shard for number, shard in self._shards.items() if held.get(number)}
        for number, shard in list(self._shards.items()):
            if batches[number] or shard.due_in_s() <= 0:
                with self._attempt(number, subscription), metrics.STEP_SECONDS.labels(self.name).time():
                    shard.step(batches[number], subscription)
                    self._failures.pop(number, None)
            elif time.monotonic() - self._restored_at[number] > _RECOVERED_S:
                self._failures.pop(number, None)
        self._node.problems[self.name] = next((why for n, why in self._failures.items() if n in held), "")

    def _gather(self, subscription: Subscription, timeout_s: float) -> list[Message]:
        if not (messages := subscription.poll(timeout_s)):
            return []
        until = max(self._round_at + self._spec.round_s, time.monotonic() + self._spec.linger_s)
        while (left_s := until - time.monotonic()) > 0 and (
            more := subscription.poll(min(left_s, self._spec.silence_s))
        ):
            messages += more
        self._round_at = time.monotonic()
        return messages

    def _restore(self, number: int, subscription: Subscription) -> None:
        self._shards.pop(number, None)
        shard = self._spec.open(self._node, number)
        shard.start(subscription)
        self._shards[number], self._restored_at[number] = shard, time.monotonic()

    @contextmanager
    def _attempt(self, number: int, subscription: Subscription) -> Iterator[None]:
        """After a failure the shard is dropped, and soon restored. The others go on."""
        try:
            yield
            return
        except Fenced:
            # The pause lets the bus say whose the shard is, before this worker would claim it back.
            log.info("Another %s worker has claimed shard %d.", self.name, number)
        except Exception as error:
            self._failures[number] = self._report(error)
        self._shards.pop(number, None)
        self._retry_at[number] = time.monotonic() + _RETRY_S
        subscription.stop(number)

    def _report(self, error: Exception) -> str:
        metrics.WORKER_FAILURES.labels(self.name).inc()
        expected = isinstance(error, BywayError)
        problem = str(error) if expected else f"The {self.name} worker failed with {type(error).__name__}."
        log.warning("%s", problem, exc_info=None if expected else error)
        return problem
