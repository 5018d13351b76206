"""Keeps a crawl going, and passes what it finds to Byway."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any, NoReturn

import polars as pl

from byway.core.records.fields import conform
from byway.core.records.overlap import SAMPLED_PHOTOS
from byway.core.records.wording import counted, left_out
from byway.errors import Denied, Lagging, Unavailable
from byway.sources.files.columns.convert import flickr_photos
from byway.sources.files.formats.objects import batches_of
from byway.sources.flickr.api import BudgetSpent
from byway.sources.flickr.crawler import Crawler
from byway.sources.flickr.notebook import FILES, Notebook

if TYPE_CHECKING:
    from byway.client import Client

_RECORDS_A_SEND = 20_000
_ENOUGH_TO_COMPARE = 5_000


class Courier:
    """Sends a notebook's records to Byway: all of them at first, since a repeat is harmless, then the new."""

    def __init__(
        self,
        notebook: Notebook,
        connect: Callable[[], AbstractContextManager[Client]],
        source: str,
        tell: Callable[[str], None],
        different_people: bool = False,
    ) -> None:
        self._notebook, self._connect, self._source, self._tell = notebook, connect, source, tell
        self._position, self._compared = 0, different_people

    def deliver(self) -> None:
        """Sends what is due. What Byway does not acknowledge stays due."""
        if not self._notebook.after(self._position, 1):
            return
        accepted, forgotten = dict.fromkeys(FILES, 0), dict.fromkeys(FILES, 0)
        try:
            # Connected only for as long as it takes, which leaves an embedded folder to other commands.
            with self._connect() as client:
                if not self._compared:
                    self._compare(client)
                while rows := self._notebook.after(self._position, _RECORDS_A_SEND):
                    for kind in FILES:
                        frame = _frame(kind, [body for _, own_kind, body in rows if own_kind == kind])
                        if frame.height:
                            sent = client.send(kind, frame, source=self._source, different_people=True)
                            accepted[kind] += sent.accepted
                            forgotten[kind] += sent.forgotten
                    self._position = rows[-1][0]
        except (Unavailable, Lagging) as error:
            self._tell(f"{error} The crawl goes on, and will send these records later.")
        else:
            self._tell(f"Sent {counted(accepted) or 'nothing new'}.")
        for line in left_out(forgotten):
            self._tell(line)

    def _compare(self, client: Client) -> None:
        """Raises if the people found so far are stored under another source."""
        from byway.client.doubles import DoubleCheck

        rows = self._notebook.after(0, SAMPLED_PHOTOS)
        photos = _frame("photos", [body for _, kind, body in rows if kind == "photos"])
        if photos.height:
            with suppress(Denied):
                DoubleCheck(client).before_importing([photos], self._source)
        self._compared = photos.height >= _ENOUGH_TO_COMPARE


def poll(
    crawler: Crawler,
    courier: Courier,
    every_s: float,
    tell: Callable[[str], None],
    sleep: Callable[[float], None] = time.sleep,
    clock: Callable[[], float] = time.time,
) -> NoReturn:
    """Every `every_s`, looks for new photos and delivers, even while older tasks are left.

    It outlasts an outage on either side, and ends only by an exception, such as `BudgetSpent`.
    """
    while True:
        due = clock() + every_s
        crawler.look_until(int(clock()))
        try:
            while crawler.step() and clock() < due:
                pass
        except Unavailable:
            tell("Flickr is not answering. The crawl will try again.")
        except BudgetSpent:
            courier.deliver()
            raise
        courier.deliver()
        sleep(max(0.0, due - clock()))


def _frame(kind: str, bodies: list[dict[str, Any]]) -> pl.DataFrame:
    if not bodies:
        return pl.DataFrame()
    if kind == "photos":
        return flickr_photos(bodies)
    return conform(kind, pl.concat(batches_of(FILES[kind], enumerate(bodies))))
