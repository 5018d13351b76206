"""Heads: the one document in which each shard says how far it has got."""

from byway.engine.frontier import Frontier
from byway.engine.store.documents import Document, Stored
from byway.errors import NotReady


class Head(Stored):
    id: str  # the shard's number
    epoch: int = 0  # raised by each new owner
    offset: int = 0  # of the next message to read
    stamp: int = 0  # with the offset, the shard's `Bookmark`
    frontier: Frontier  # the input that the results include
    # `version` counts commits from `first_version`. `ledgers_version` is the last one that wrote a ledger.
    first_version: int = 0
    version: int = 0
    ledgers_version: int = 0
    updated_at: str = ""
    gaps: list[int] = []  # the ingest shards whose events were missed
    # The stamps of the messages on either side of those missed, or 0 where there is none.
    missed_after: int = 0
    missed_before: int = 0
    dead_letters: int = 0
    # The revision of the results. It holds only if `revision_at` is `version`: an earlier release, which may
    # take a shard back during a rolling upgrade, writes revision 1 and leaves both fields as they were.
    revision: int = 1
    revision_at: int = 0

    def is_before(self, revision: int, worker: str) -> bool:
        """Whether it has results that a program of this revision cannot read. A newer head is refused."""
        stored = self.revision if self.revision_at == self.version else 1
        if stored > revision:
            raise NotReady(
                f"The {worker} results have revision {stored}, newer than this release reads. Upgrade Byway."
            )
        return stored < revision and self.version > 0

    def document(self) -> Document:
        return super().document() | {"revision_at": self.version}


class FactHead(Head):
    recorded: Frontier = []  # the input whose facts are in the ledgers, scored or not
    rebuilding: list[int] = []  # the ingest shards that are sending all their rows again
    purge_at: Frontier | None = None  # once this is scored, all trace of removed rows is erased
