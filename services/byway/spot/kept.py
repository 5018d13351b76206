"""The latest answer to each question about one city."""

import threading
import time
from typing import Any, NamedTuple, Self

from cachetools import LRUCache
from google.protobuf.message import Message

from byway.engine.reading.interface import CityView

_MOST_BYTES = 8 << 20
# What an entry takes beside its request and answer.
_OVERHEAD_BYTES = 512
_OLDEST_S = 120.0


class Question(NamedTuple):
    """What a request asks, whatever it waits for. An `exact` answer is kept apart from a reader's."""

    kind: str
    exact: bool
    asked: bytes

    @classmethod
    def of(cls, request: Any, exact: bool) -> Self:
        question = type(request)()
        question.CopyFrom(request)
        question.ClearField("wait")
        return cls(request.DESCRIPTOR.name, exact, question.SerializeToString())


class Kept(NamedTuple):
    stamp: int
    kind: type[Message]
    data: bytes
    size: int  # with its question
    made_at: float  # on the monotonic clock
    grounds: tuple[int, ...] | None

    def answer(self) -> Any:
        """A copy, with the freshness that it was first given with."""
        return self.kind.FromString(self.data)


class KeptAnswers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers = LRUCache[Question, Kept](_MOST_BYTES, lambda kept: kept.size)

    @classmethod
    def of(cls, view: CityView) -> Self:
        """The city's own, which go when it is idle or someone is erased."""
        return view.cached("answers", [], lambda _: cls())

    def at(self, view: CityView, question: Question) -> Any:
        """The answer at this view's version, or None."""
        kept = self._find(question)
        return kept.answer() if kept and kept.stamp == view.stamp else None

    def last(self, view: CityView, question: Question) -> Any:
        """The last answer or, if that is too old or there has since been a mark or an erasure, None."""
        kept, grounds = self._find(question), _grounds(view)
        stands = kept and grounds and kept.grounds == grounds and time.monotonic() < kept.made_at + _OLDEST_S
        return kept.answer() if kept and stands else None

    def keep(self, view: CityView, question: Question, answer: Message) -> None:
        data = answer.SerializeToString()
        size = len(question.asked) + len(data) + _OVERHEAD_BYTES
        kept = Kept(view.stamp, type(answer), data, size, time.monotonic(), _grounds(view))
        with self._lock:
            if size <= _MOST_BYTES and self._answers.get(question, kept).stamp <= kept.stamp:
                self._answers[question] = kept

    def _find(self, question: Question) -> Kept | None:
        with self._lock:
            return self._answers.get(question)


def _grounds(view: CityView) -> tuple[int, ...] | None:
    """What changes when something may have to stop being shown. None while such a change is being scored."""
    return None if view.writes.urgent else (view.writes.erased_at, view.version("marks"))
