"""Works out a city's costly lists again, one after another, while callers are given the last answers."""

import logging
import threading
import time
from collections.abc import Callable, Hashable

from byway.errors import BywayError

log = logging.getLogger(__name__)

# The thread rests for a multiple of each answer's time, which leaves the rest to scoring and to other calls.
_REST, _LONGEST_REST_S = 2, 0.2


class Renewals:
    """A city has a thread for as long as any of its questions waits."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping, self._lock = stopping, threading.Lock()
        self._waiting: dict[str, dict[Hashable, Callable[[], object]]] = {}

    def ask(self, city: str, question: Hashable, renew: Callable[[], object]) -> None:
        """A question that already waits keeps its place."""
        with self._lock:
            if city not in self._waiting:
                self._waiting[city] = {}
                threading.Thread(target=self._work, args=[city], name="renewals", daemon=True).start()
            self._waiting[city].setdefault(question, renew)

    def _work(self, city: str) -> None:
        waiting = self._waiting[city]
        while True:
            with self._lock:
                if not waiting or self._stopping.is_set():
                    del self._waiting[city]
                    return
                question, renew = next(iter(waiting.items()))
            began = time.monotonic()
            try:
                renew()
            except BywayError:
                pass  # The kept answer grows too old to give, and its callers then meet the error.
            except Exception:
                log.exception("A list could not be worked out again.")
            with self._lock:
                del waiting[question], renew
            self._stopping.wait(min(_REST * (time.monotonic() - began), _LONGEST_REST_S))
