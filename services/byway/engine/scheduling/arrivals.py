"""Tells the cities that writes keep coming to from those that have had a few."""

import math
from typing import NamedTuple


class _Run(NamedTuple):
    began: float
    last: float
    version: int


class Arrivals:
    """A city is busy once its writes have come for `quiet_s`, and until they pause for that long."""

    def __init__(self, quiet_s: float) -> None:
        self._quiet_s = quiet_s
        self._runs: dict[str, _Run] = {}

    def note(self, city: str, version: int, now: float) -> None:
        run = self._runs.get(city)
        self._runs[city] = _Run(run.began if run and now < run.last + self._quiet_s else now, now, version)

    def busy(self, now: float) -> dict[str, int]:
        """Each with the version of its last write."""
        self._runs = {city: run for city, run in self._runs.items() if now < run.last + self._quiet_s}
        return {
            city: run.version for city, run in self._runs.items() if run.last >= run.began + self._quiet_s
        }

    def calm_at(self) -> float:
        """When the next city will have been quiet for long enough."""
        return min((run.last + self._quiet_s for run in self._runs.values()), default=math.inf)
