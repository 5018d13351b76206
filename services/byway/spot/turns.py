"""Lets the questions that read a city's photos take turns, and share one version of the city.

Most of such a question's cost is in preparing a version. Under a stream each would have a version of its own.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from byway.engine.reading.interface import CityView
from byway.engine.store.manifests import Superseded


class _Queue:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.view: CityView | None = None


class Turns:
    def __init__(self) -> None:
        # A queue, and its view, last only while a call is in it.
        self._queues = WeakValueDictionary[str, _Queue]()
        self._lock = threading.Lock()

    def taken(self, city: str) -> bool:
        return city in self._queues

    @contextmanager
    def take(self, view: CityView, newest: Callable[[], CityView]) -> Iterator[CityView]:
        """`view`, or a later one: that of the turn before, or the `newest`, which serves all who wait."""
        with self._lock:
            queue = self._queues.setdefault(view.city.id, _Queue())
        waits = queue.lock.locked()
        with queue.lock:
            if queue.view is None or queue.view.stamp < view.stamp:
                queue.view = newest() if waits else view
            try:
                yield queue.view if queue.view.stamp > view.stamp else view
            except Superseded:
                queue.view = None
                raise
