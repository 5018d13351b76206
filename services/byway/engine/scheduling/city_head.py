"""The head of a shard that scores cities."""

from byway.engine.commit.heads import FactHead
from byway.engine.frontier import Frontier
from byway.engine.store.documents import Stored

# In place of a lane: the city itself, and not only one of its fits.
WHOLE = ""


class CityEntry(Stored):
    name: str
    revision: int
    tracked: bool


class DueFit(Stored):
    city: str
    lane: str
    through: Frontier  # the input that the stored results are settled for
    dirty: bool  # whether it must be rerun, or only waits for a fit upstream


class Failure(Stored):
    city: str
    lane: str  # that of the fit which fails, or `WHOLE`
    problem: str
    tried: Frontier  # the input that it is known to fail on
    own: bool = False  # false if it is a service upstream that fails


class CityHead(FactHead):
    """Its `frontier` holds for every city but those that are `behind`."""

    behind: dict[str, Frontier] = {}  # each with its own frontier
    failures: list[Failure] = []
    cities: dict[str, CityEntry] = {}
    cursors: dict[str, dict[str, int]] = {}  # by service and shard, the version last pulled
    due_fits: list[DueFit] = []
    mirroring: list[tuple[str, str]] = []  # the cities' tables whose plain documents are behind
    # The cities that writes keep coming to, each with the head's version when the last one came.
    busy: dict[str, int] = {}
    # The cities that need work.
    unscored: list[str] = []  # their results lack some rows
    approximate: list[str] = []  # their results were last written only where they had moved by the tolerance
    unpulled: list[str] = []  # their upstream tables have yet to be read whole
    outdated: list[str] = []  # their results are of an earlier revision
    erased: list[str] = []  # they have lost rows since the last purge
    erasing: list[str] = []  # an erasure waits for the services upstream
    purging: list[str] = []  # an erasure waits for them to be scored afresh
    urgent: list[str] = []  # their results lack a change that may hide something
    withheld: list[str] = []  # they have failed, and may not be read until they are scored again

    @property
    def tracked(self) -> list[str]:
        return [city for city, entry in self.cities.items() if entry.tracked]

    def frontier_of(self, city: str) -> Frontier:
        return self.behind.get(city, self.frontier)

    def failure_of(self, city: str) -> Failure | None:
        """Why the city is not being scored, if it is not."""
        return next((each for each in self.failures if (each.city, each.lane) == (city, WHOLE)), None)

    def outdated_for(self, revision: int, worker: str) -> list[str]:
        """The cities whose results a program of this revision cannot read."""
        before = self.is_before(revision, worker)
        return [city for city in self.tracked if before or city in self.outdated]


def note(cities: list[str], city: str) -> None:
    if city not in cities:
        cities.append(city)
