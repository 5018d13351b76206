"""Spreads work over the cores. It pays only for work that lets other threads run, as compiled code does."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor


def in_parallel[Item, Value](work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    if len(items) < 2:
        return list(map(work, items))
    # New threads have the caller's priority, which those of a standing pool would not.
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return list(pool.map(work, items))
