"""Gives the memory of dropped models and tables back to the system."""

import ctypes
import gc
import sys


class Memory:
    def __init__(self) -> None:
        self._freed = False

    def note_freed(self) -> None:
        self._freed = True

    def release(self) -> None:
        """It stops the process for a moment, so it does nothing unless something large was dropped."""
        if self._freed:
            self._freed = False
            gc.collect()
            # glibc keeps freed memory for itself until it is asked.
            if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
                trim(0)
