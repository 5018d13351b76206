"""Keeps each JSON answer until its city's version changes.

Nothing is taken on trust for any time. A kept answer is given only when the spot service, asked after the
request arrived, has said that the version stands. Requests that arrive together share that check.
"""

import gzip
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any

from cachetools import TTLCache
from xxhash import xxh3_128_hexdigest

from byway.gateway.json_text import AnswerText, FreshnessText
from byway.gateway.questions import Fields
from byway.gateway.remote_questions import RemoteQuestions
from byway.gateway.shared_calls import SharedCalls, moment

_MOST_BYTES = 64 << 20
# An entry holds its text up to three times: open, whole and compressed. This stands for its key and objects.
_COPIES, _OVERHEAD_BYTES = 3, 8192
_LONGEST_S = 300
_THREADS = 64


class Reply:
    """An answer under one freshness, ready to send."""

    def __init__(self, answer: AnswerText, freshness: FreshnessText) -> None:
        self.answer, self.freshness = answer, freshness
        self.body = answer.whole(freshness)
        # Weak, since it stands for the compressed form too.
        self.etag = f'W/"{xxh3_128_hexdigest(self.body)}"'

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.body, 3)


class KeptAnswers:
    """Every answer here is a reader's, so all callers share them. For one event loop."""

    def __init__(self, questions: RemoteQuestions, most_bytes: int = _MOST_BYTES) -> None:
        self._questions = questions
        self._kept: TTLCache[Hashable, Reply] = TTLCache(most_bytes, _LONGEST_S, getsizeof=_size)
        # Apart, so that slow questions cannot take the threads that kept answers need.
        self._asking = SharedCalls[Reply]("ask", _THREADS, patience_s=10)
        self._checking = SharedCalls[FreshnessText]("check", _THREADS, patience_s=1)
        self._listing = SharedCalls[Reply]("cities", _THREADS, patience_s=1)

    async def cities(self) -> Reply:
        return await self._listing.result(None, partial(_reply, self._questions.cities), moment())

    async def answer(self, question: Callable[[Fields], Any], fields: Fields) -> Reply:
        key, arrived = (question, *sorted(fields.items())), moment()
        now = await self.freshness(fields) if key in self._kept else None

        def stands(reply: Reply) -> bool:
            return now is not None and reply.freshness.version == now.version

        reply = kept = self._kept.get(key)
        if not (reply and stands(reply)):
            reply = await self._asking.result(key, partial(_reply, question, fields), arrived, stands)
        if now and stands(reply) and reply.freshness != now:
            reply = Reply(reply.answer, now)
        if reply is not kept and reply.freshness.version and _size(reply) <= self._kept.maxsize:
            self._kept[key] = reply
        return reply

    async def freshness(self, fields: Fields) -> FreshnessText:
        """What the answer to a question with these fields would have, if it were asked now."""
        about = fields["city"], fields.get("method", "")
        return await self._checking.result(
            about, lambda: FreshnessText.of(self._questions.freshness(*about)), moment()
        )

    def close(self) -> None:
        for calls in (self._asking, self._checking, self._listing):
            calls.close()


def _reply(question: Callable[..., Any], *fields: Fields) -> Reply:
    answer = AnswerText.of(question(*fields))
    return Reply(answer, answer.freshness)


def _size(reply: Reply) -> int:
    return _COPIES * len(reply.body) + _OVERHEAD_BYTES
