"""Works out each watched list once for each version, however many watch it."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from byway.engine.node import Node
from byway.engine.reading.interface import CityView
from byway.engine.store.manifests import Superseded
from byway.errors import OverLimit
from byway.rpc.call import Call
from byway.spot.watched import Edition
from byway.v1.common_pb2 import Freshness
from byway.v1.spot_pb2 import SpotEvent

# A feed rests for a multiple of its last look, so that costly lists leave time for other calls.
_REST, _LONGEST_REST_S = 4, 10.0

News = tuple[list[SpotEvent], Freshness]
# From a view and the edition before. It may use a later view, and says which.
MakeEdition = Callable[[CityView, Edition | None], tuple[CityView, Edition]]


class _Latest(NamedTuple):
    stamp: int
    freshness: Freshness
    edition: Edition


class Feed:
    """One list. Its thread follows the city while anyone watches."""

    def __init__(self, make: MakeEdition, freshness: Callable[[CityView], Freshness]) -> None:
        self._make, self._freshness = make, freshness
        self.watchers: set[threading.Event] = set()  # each is set when there is news
        self.followed = self.ended = False
        self.error: Exception | None = None
        self._latest: _Latest | None = None
        self._working = threading.Lock()

    def advance(self, view: CityView) -> _Latest:
        """The list at this view, or at a later one. It never goes back."""
        with self._working:
            latest = self._latest
            if latest is None or view.stamp > latest.stamp:
                used, edition = self._make(view, latest.edition if latest else None)
                latest = self._latest = _Latest(used.stamp, self._freshness(used), edition)
                self.wake()
        return latest._replace(freshness=self._freshness(view)) if view.stamp == latest.stamp else latest

    def news(self, first: _Latest, call: Call, woken: threading.Event) -> Iterator[News]:
        """The snapshot, then each change. One is made when the last is taken, so a slow watcher skips."""
        stamp, freshness, edition = first
        del first
        yield edition.snapshot, freshness
        held = edition.held
        while call.active() and not self.ended:
            if self._latest and self._latest.stamp > stamp:
                stamp, freshness, edition = self._latest
                with self._working:
                    events, held = edition.after(held)
                yield events, freshness
            else:
                woken.wait()
                woken.clear()
        if self.error:
            raise self.error

    def wake(self) -> None:
        for watcher in self.watchers.copy():
            watcher.set()


class Feeds:
    def __init__(self, node: Node, freshness: Callable[[CityView], Freshness]) -> None:
        self._node, self._freshness = node, freshness
        self._feeds: dict[Hashable, Feed] = {}
        self._lock = threading.Lock()

    def watch(self, key: Hashable, make: MakeEdition, view: CityView, call: Call) -> Iterator[News]:
        """`Feed.news` from the feed of `key`, starting no earlier than `view`."""
        woken = threading.Event()
        call.on_end(woken.set)
        with self._joined(key, make, woken) as feed:
            news = feed.news(feed.advance(view), call, woken)
            with self._lock:
                unfollowed, feed.followed = not feed.followed, True
            if unfollowed:
                views = view.follow(replace(call, active=lambda: not feed.ended, missed=set()))
                threading.Thread(
                    target=self._follow, args=(key, feed, views), name="feed", daemon=True
                ).start()
            # A watch may last for days, and must not hold on to the tables that it began with.
            del view
            yield from news

    @contextmanager
    def _joined(self, key: Hashable, make: MakeEdition, woken: threading.Event) -> Iterator[Feed]:
        with self._lock:
            if key not in self._feeds:
                if len(self._feeds) >= self._node.settings.max_watched_lists:
                    raise OverLimit(
                        "Too many different lists are watched. Close one, or raise BYWAY_MAX_WATCHED_LISTS."
                    )
                self._feeds[key] = Feed(make, self._freshness)
            feed = self._feeds[key]
            feed.watchers.add(woken)
        try:
            yield feed
        finally:
            with self._lock:
                feed.watchers.discard(woken)
                if not feed.watchers:
                    self._end(key, feed)

    def _follow(self, key: Hashable, feed: Feed, views: Iterator[CityView]) -> None:
        try:
            for view in views:
                began = time.monotonic()
                with suppress(Superseded):
                    feed.advance(view)
                    self._node.stopping.wait(min(_REST * (time.monotonic() - began), _LONGEST_REST_S))
        except Exception as error:
            feed.error = error
        with self._lock:
            self._end(key, feed)

    def _end(self, key: Hashable, feed: Feed) -> None:
        if not feed.ended:
            feed.ended = True
            del self._feeds[key]
            feed.wake()
