"""The head of a shard that scores cities."""

from byway.engine.commit.heads import FactHead
from byway.engine.frontier import Frontier
from byway.engine.store.documents import Document, Stored
from byway.errors import NotReady


class CityEntry(Stored):
    name: str
    revision: int
    tracked: bool


class DueFit(Stored):
    city: str
    lane: str
    through: Frontier  # the input that the stored results are settled for
    dirty: bool  # whether it must be rerun, or only waits for a fit upstream


class CityHead(FactHead):
    # The revision of the results. It holds only if `revision_at` is `version`: the first release, which may
    # take a shard back during a rolling upgrade, writes revision 1 and leaves both fields as they were.
    revision: int = 1
    revision_at: int = 0
    cities: dict[str, CityEntry] = {}
    cursors: dict[str, dict[str, int]] = {}  # by service and shard, the version last pulled
    due_fits: list[DueFit] = []
    mirroring: list[tuple[str, str]] = []  # the cities' tables whose plain documents are behind
    # The cities that need work.
    unscored: list[str] = []  # their results lack some rows
    approximate: list[str] = []  # their results were last written only where they had moved by the tolerance
    unpulled: list[str] = []  # their upstream tables have yet to be read whole
    outdated: list[str] = []  # their results are of an earlier revision
    erased: list[str] = []  # they have lost rows since the last purge

    @property
    def tracked(self) -> list[str]:
        return [city for city, entry in self.cities.items() if entry.tracked]

    def outdated_for(self, revision: int, worker: str) -> list[str]:
        """The cities whose results a program of this revision cannot read. A newer head is refused."""
        stored = self.revision if self.revision_at == self.version else 1
        if stored > revision:
            raise NotReady(
                f"The {worker} results have revision {stored}, newer than this release reads. Upgrade Byway."
            )
        return [city for city in self.tracked if stored < revision or city in self.outdated]

    def document(self) -> Document:
        return super().document() | {"revision_at": self.version}
