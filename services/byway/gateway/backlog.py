"""What one HTTP watcher has yet to be sent. That of a slow watcher is merged, and so skips versions."""

import asyncio
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from byway.errors import BywayError
from byway.gateway.json_text import AnswerText
from byway.v1 import spot_pb2 as pb

_MOST_UPDATES = 16
_NEW = (pb.SPOT_CHANGE_SNAPSHOT, pb.SPOT_CHANGE_APPEARED)


@dataclass
class Update:
    """A message of a stream. Its text is made once, for all who watch."""

    message: pb.WatchSpotsResponse

    @property
    def of_snapshot(self) -> bool:
        events = self.message.events
        return self.message.first or (bool(events) and events[0].change == pb.SPOT_CHANGE_SNAPSHOT)

    @cached_property
    def text(self) -> AnswerText:
        return AnswerText.of(self.message)

    @cached_property
    def emptied(self) -> Update:
        return Update(pb.WatchSpotsResponse(first=self.message.first, freshness=self.message.freshness))


class Backlog:
    def __init__(self, with_snapshot: bool) -> None:
        self._with_snapshot = with_snapshot
        self.updates: deque[Update] = deque()
        self.ended = False
        self.error: BywayError | None = None
        self._news = asyncio.Event()

    def add(self, update: Update) -> None:
        if update.of_snapshot and not self._with_snapshot:
            if not update.message.first:
                return
            update = update.emptied
        self.updates.append(update)
        if len(self.updates) > _MOST_UPDATES:
            self.updates = deque([Update(merged([each.message for each in self.updates]))])
        self._news.set()

    def end(self, error: BywayError | None = None) -> None:
        self.ended, self.error = True, error
        self._news.set()

    async def wait(self) -> None:
        """Until there is an update to send, or the end."""
        while not (self.updates or self.ended):
            self._news.clear()
            await self._news.wait()


def merged(messages: list[pb.WatchSpotsResponse]) -> pb.WatchSpotsResponse:
    """One message that leaves a watcher holding what these would."""
    events = _net(event for message in messages for event in message.events)
    return pb.WatchSpotsResponse(
        events=sorted(events, key=lambda event: event.change == pb.SPOT_CHANGE_GONE),
        first=messages[0].first,
        freshness=messages[-1].freshness,
    )


def _net(events: Iterable[pb.SpotEvent]) -> Iterable[pb.SpotEvent]:
    net: dict[str, pb.SpotEvent] = {}
    for event in events:
        spot, change = event.spot, event.change
        earlier = net[spot.spot_id].change if spot.spot_id in net else None
        if earlier in _NEW and change == pb.SPOT_CHANGE_GONE:
            del net[spot.spot_id]
            continue
        if earlier == pb.SPOT_CHANGE_GONE:
            change = pb.SPOT_CHANGE_CHANGED
        elif earlier in _NEW or (
            earlier == pb.SPOT_CHANGE_MAINSTREAM and change == pb.SPOT_CHANGE_CHANGED and spot.obscurity <= 0
        ):
            change = earlier
        net[spot.spot_id] = pb.SpotEvent(change=change, spot=spot)
    return net.values()
