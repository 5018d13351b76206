"""Heads: the one document in which each shard says how far it has got."""

from byway.engine.frontier import Frontier
from byway.engine.store.documents import Stored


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
