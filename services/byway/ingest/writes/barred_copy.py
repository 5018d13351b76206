"""The handlers' copy of the barred set, which lets a receipt count the records of forgotten people.

It may lag, and no write depends on the store for it: the archive turns away whatever the copy lets by.
"""

import threading
import time
from contextlib import suppress

import numpy as np

from byway.core.arrays.table import Keys
from byway.engine.reading.reader import Reader
from byway.errors import Unavailable
from byway.ingest.barring import Barred
from byway.ingest.contents import stored_barred

_REFRESH_S = 0.5
# A steady stream of writes keeps the copy younger than this, and so never waits.
_STALE_S = 1.0
# How long one look at the store may hold up writes. After a look that failed, the next holds up none.
_PATIENCE_S = 0.5


class BarredCopy:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._barred = Barred(reader.node.secret)
        self._lock = threading.Lock()
        self._looking: threading.Thread | None = None
        self._began = self._fresh_at = -np.inf
        self._patience_s = 0.0

    def get(self) -> Barred:
        now = time.monotonic()
        with self._lock:
            if now - self._began > _REFRESH_S and not (self._looking and self._looking.is_alive()):
                self._patience_s = _PATIENCE_S if self._fresh_at >= self._began else 0
                self._began, self._looking = now, threading.Thread(target=self._look, daemon=True)
                self._looking.start()
            looking, left_s = self._looking, self._began + self._patience_s - now
        if looking and now - self._fresh_at > _STALE_S:
            looking.join(max(left_s, 0))
        return self._barred

    def add(self, sealed: Keys) -> None:
        with self._lock:
            self._barred = self._barred.including(sealed)

    def _look(self) -> None:
        with suppress(Unavailable):
            self.add(stored_barred(self._reader, self._reader.progress.heads()[0]))
            self._fresh_at = time.monotonic()
