"""Spreads work over the cores. It pays only for work that lets other threads run, as compiled code does."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor


def in_parallel[Item, Value](work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    if len(items) < 2:
        return list(map(work, items))
    # New threads have the caller's priority, which those of a standing pool would not.
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return list(pool.map(work, items))


def one_ahead[Item](items: Iterator[Item]) -> Generator[Item]:
    """The same items, none of which may be None. Another thread makes each while the one before is used."""
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = maker.submit(next, items, None)
            yield item
