"""The answers about one city that have been given at its latest version."""

import threading
from collections.abc import Hashable
from typing import Any, Self

from cachetools import LRUCache
from google.protobuf.message import Message

from byway.engine.reading.interface import CityView

_MOST_BYTES = 8 << 20
# What an entry takes beside its request and answer.
_OVERHEAD_BYTES = 512


class KeptAnswers:
    """An `exact` answer is kept apart from a reader's."""

    def __init__(self) -> None:
        self._lock, self._stamp = threading.Lock(), 0
        self._answers = LRUCache[Hashable, tuple[Any, bytes, int]](_MOST_BYTES, lambda entry: entry[2])

    @classmethod
    def of(cls, view: CityView) -> Self:
        """The city's own, which go when it is idle or someone is erased."""
        return view.cached("answers", [], lambda _: cls())

    def find(self, stamp: int, request: Any, exact: bool) -> Any:
        """A copy of the answer at this stamp, or None."""
        key = request.DESCRIPTOR.name, exact, _without_wait(request)
        with self._lock:
            found = self._answers.get(key) if stamp == self._stamp else None
        return found and found[0].FromString(found[1])

    def keep(self, stamp: int, request: Any, exact: bool, answer: Message) -> None:
        question, data = _without_wait(request), answer.SerializeToString()
        size = len(question) + len(data) + _OVERHEAD_BYTES
        with self._lock:
            if stamp > self._stamp:
                self._stamp = stamp
                self._answers.clear()
            if stamp == self._stamp and size <= _MOST_BYTES:
                self._answers[request.DESCRIPTOR.name, exact, question] = type(answer), data, size


def _without_wait(request: Any) -> bytes:
    """What a request asks, whatever it waits for."""
    question = type(request)()
    question.CopyFrom(request)
    question.ClearField("wait")
    return question.SerializeToString()
