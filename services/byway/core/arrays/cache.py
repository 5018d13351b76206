"""Values that are built once for each version, and dropped when they have not been used for long."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

_MOST_ENTRIES = 512


@dataclass
class _Entry:
    version: Hashable = None
    value: Any = None
    used_at: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def get[Value](self, key: Hashable, version: Hashable, build: Callable[[Any], Value]) -> Value:
        """The value for `key` at `version`. `build` gets the value of the version before, or None."""
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            entry.used_at = time.monotonic()
            self._entries.move_to_end(key)
            if len(self._entries) > _MOST_ENTRIES:
                self._entries.popitem(last=False)
        with entry.lock:
            if entry.version != version:
                entry.value, entry.version = build(entry.value), version
            return entry.value

    def drop(self, unwanted: Callable[[Any], bool]) -> int:
        """Drops the values whose keys are `unwanted`, and counts them."""
        with self._lock:
            keys = list(filter(unwanted, self._entries))
            for key in keys:
                del self._entries[key]
        return len(keys)

    def drop_idle(self, idle_s: float) -> int:
        before = time.monotonic() - idle_s
        return self.drop(lambda key: self._entries[key].used_at < before)
