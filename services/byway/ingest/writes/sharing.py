"""Lets small writes that arrive together be admitted as one batch, since most of a batch's cost is fixed."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future


class Sharing[Write, Outcome]:
    """A write that arrives alone waits for nothing. Others gather while the batch before them is prepared."""

    def __init__(self) -> None:
        self._lock, self._preparing = threading.Lock(), threading.Lock()
        self._gathering: dict[Hashable, tuple[list[Write], Future[Sequence[Outcome]]]] = {}

    def outcome(
        self, key: Hashable, write: Write, prepare: Callable[[list[Write]], Callable[[], Sequence[Outcome]]]
    ) -> Outcome:
        """`prepare` takes writes of one `key`, and returns what finishes them. They all meet its error."""
        with self._lock:
            writes, outcomes = self._gathering.setdefault(key, ([], Future()))
            position = len(writes)
            writes.append(write)
        if position == 0:
            try:
                with self._preparing:
                    with self._lock:
                        del self._gathering[key]
                    finish = prepare(writes)
                outcomes.set_result(finish())
            except BaseException as error:
                outcomes.set_exception(error)
        return outcomes.result()[position]
