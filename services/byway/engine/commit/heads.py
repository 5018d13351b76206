"""Heads: the one document in which each shard says how far it has got."""

from byway.engine.frontier import Frontier
from byway.engine.store.documents import Document, Stored
from byway.errors import NotReady


class Head(Stored):
    id: str  # the shard's number
    epoch: int = 0  # raised by each new owner
    offset: int = 0  # of the next message to read
    frontier: Frontier  # the input that the results include
    # `version` counts commits from `first_version`. `ledgers_version` is the last one that wrote a ledger.
    first_version: int = 0
    version: int = 0
    ledgers_version: int = 0
    updated_at: str = ""
    gaps: list[int] = []  # the ingest shards whose events were missed
    dead_letters: int = 0


class FactHead(Head):
    recorded: Frontier = []  # the input whose facts are in the ledgers, scored or not
    rebuilding: list[int] = []  # the ingest shards that are sending all their rows again
    purge_at: Frontier | None = None  # once this is scored, all trace of removed rows is erased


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
