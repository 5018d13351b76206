"""The loop that every worker runs: hold the shards that the bus assigns, and step each in turn."""

import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, zip_longest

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
_SILENCE_S = 0.05
# A worker that paces the others works for this share of the time. Its rounds take longer on a crowded
# machine, so they thin out, and leave the processors to the services that score.
_PACING_SHARE, _LONGEST_ROUND_S = 0.2, 1.0
# After so long with no message there is no stream to wait for.
_LULL_S = 0.4


class Worker(threading.Thread):
    def __init__(self, node: Node, spec: WorkerSpec) -> None:
        super().__init__(name=spec.name, daemon=True)
        self._node, self._spec = node, spec
        self._shards: dict[int, Shard] = {}
        self._retry_at: dict[int, float] = {}
        self._restored_at: dict[int, float] = {}
        self._failures: dict[int, str] = {}
        self._beat = time.monotonic()
        self._rested_at = 0.0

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
        held, began = subscription.held(), time.monotonic()
        self._shards = {number: shard for number, shard in self._shards.items() if held.get(number)}
        steps = {}
        for number, shard in self._shards.items():
            if batches[number] or shard.due_in_s() <= 0:
                steps[number] = self._step(number, batches[number], subscription)
            elif began - self._restored_at[number] > _RECOVERED_S:
                self._failures.pop(number, None)
        # What a round publishes must arrive together, or the services after it would take it for several.
        for _ in zip_longest(*steps.values()) if self._spec.paces else chain(*steps.values()):
            pass
        if self._spec.paces and any(batches.values()):
            self._rested_at = began + min((time.monotonic() - began) / _PACING_SHARE, _LONGEST_ROUND_S)
        self._node.problems[self.name] = next((why for n, why in self._failures.items() if n in held), "")

    def _step(self, number: int, messages: list[Message], subscription: Subscription) -> Iterator[None]:
        with self._attempt(number, subscription), metrics.STEP_SECONDS.labels(self.name).time():
            yield from self._shards[number].stages(messages, subscription)
            self._failures.pop(number, None)

    def _gather(self, subscription: Subscription, timeout_s: float) -> list[Message]:
        due_at = time.monotonic() + timeout_s if timeout_s < _POLL_S else math.inf
        if not (messages := subscription.poll(timeout_s)):
            return []
        if self._spec.paces:
            until, silence_s = self._rested_at, _LULL_S
        else:
            until, silence_s = min(time.monotonic() + self._spec.linger_s, due_at), _SILENCE_S
        while (left_s := until - time.monotonic()) > 0 and (
            more := subscription.poll(min(left_s, silence_s))
        ):
            messages += more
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
