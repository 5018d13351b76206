"""The answers about one city that have been given at its latest version."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from cachetools import LRUCache
from google.protobuf.message import Message

from byway.engine.reading.interface import CityView

_MOST_BYTES = 8 << 20
# What an entry takes beside its request and answer.
_OVERHEAD_BYTES = 512


class _Kept:
    def __init__(self) -> None:
        self.lock, self.stamp = threading.Lock(), 0
        self.answers = LRUCache[Hashable, tuple[Any, bytes, int]](_MOST_BYTES, lambda entry: entry[2])


def kept_answer[Response: Message](
    view: CityView, request: Any, exact: bool, work_out: Callable[[], Response]
) -> Response:
    """The caller's own copy of the answer. An `exact` one is kept apart from a reader's."""
    kept, question = view.cached("answers", [], lambda _: _Kept()), _without_wait(request)
    key = type(request), exact, question
    with kept.lock:
        if view.stamp > kept.stamp:
            kept.stamp = view.stamp
            kept.answers.clear()
        found = kept.answers.get(key) if view.stamp == kept.stamp else None
    if found:
        return found[0].FromString(found[1])
    answer = work_out()
    data = answer.SerializeToString()
    with kept.lock:
        if view.stamp == kept.stamp and (size := len(question) + len(data) + _OVERHEAD_BYTES) <= _MOST_BYTES:
            kept.answers[key] = type(answer), data, size
    return answer


def _without_wait(request: Any) -> bytes:
    """What a request asks, whatever it waits for."""
    question = type(request)()
    question.CopyFrom(request)
    question.ClearField("wait")
    return question.SerializeToString()
