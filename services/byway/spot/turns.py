"""Lets the questions that read a city's photos take turns, and share one version of the city.

Most of such a question's cost is in preparing a version. Under a stream each would have a version of its own.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from byway.engine.reading.interface import CityView
from byway.engine.store.manifests import Superseded


class Queue:
    """One city's. It lasts, with its view, only while a call or a renewal holds it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._view: CityView | None = None

    @contextmanager
    def turn(self, view: CityView, newest: Callable[[], CityView]) -> Iterator[CityView]:
        """`view`, or a later one: that of the turn before, or the `newest`, which serves all who wait."""
        with self.turn_since(view.stamp, newest if self._lock.locked() else lambda: view) as shared:
            yield shared if shared.stamp > view.stamp else view

    @contextmanager
    def turn_since(self, stamp: int, newest: Callable[[], CityView]) -> Iterator[CityView]:
        """The view of the turn before or, if that is from before `stamp`, the `newest`."""
        with self._lock:
            if self._view is None or self._view.stamp < stamp:
                self._view = newest()
            try:
                yield self._view
            except Superseded:
                self._view = None
                raise


class Turns:
    def __init__(self) -> None:
        self._queues = WeakValueDictionary[str, Queue]()
        self._lock = threading.Lock()

    def taken(self, city: str) -> bool:
        return city in self._queues

    def of(self, city: str) -> Queue:
        with self._lock:
            return self._queues.setdefault(city, Queue())
