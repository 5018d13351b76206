"""What counts as one city's failure, and how it is told."""

import logging
import traceback
from pathlib import Path

import polars as pl

from byway.core.model import MAIN, SLOW
from byway.engine.scheduling.city_head import WHOLE
from byway.engine.store.documents import Fenced
from byway.errors import BywayError, Lagging, Unavailable

log = logging.getLogger(__name__)

# A panic in Polars is not an `Exception`.
FAULTS = (Exception, pl.exceptions.PanicException)
# These are no fault of the city at hand.
OUTAGES = (Unavailable, Lagging, Fenced)
_DOING = {WHOLE: "score", MAIN: "refit", SLOW: "fit the slow methods for"}


def report_failure(who: str, city: str, lane: str, error: BaseException) -> str:
    """Logs a failure, and returns the problem to show."""
    if isinstance(error, BywayError):
        cause = str(error)
    else:
        # The error's own text may quote a record, and a problem is stored and shown to readers.
        frames = traceback.extract_tb(error.__traceback__)
        frame = ([each for each in frames if "byway" in Path(each.filename).parts[-6:]] or frames)[-1]
        cause = (
            f"{type(error).__name__} in {Path(frame.filename).stem}.{frame.name}. The log has the details."
        )
    problem = f"{who} cannot {_DOING[lane]} {city}: {cause}"
    log.error("%s", problem, exc_info=None if isinstance(error, BywayError) else error)
    return problem
