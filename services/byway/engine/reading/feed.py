"""`Changes`: how one service follows another's result tables. Both ends of the call are here."""

from collections.abc import Iterator, Sequence

import polars as pl

from byway.core.arrays.rows import Delta
from byway.core.model import SLOW
from byway.engine.commit.facts import Tables
from byway.engine.commit.heads import Head
from byway.engine.node import Node
from byway.engine.reading.progress import Progress, applied, due_fits
from byway.engine.store.encoding import decode, encode_pieces
from byway.engine.store.ledger import find_manifests, read_ledger
from byway.errors import Lagging
from byway.v1.internal_pb2 import ChangesRequest, ChangesResponse, Selection, Unsettled
from byway.v1.internal_pb2_grpc import InternalServiceStub

PATIENCE_S = 0.25
_PIECE_BYTES = 3 << 20
_TIMEOUT_S = 60.0
# By city and table: the changed rows, each with its `origin` shard, and the shards that sent all theirs.
Pulled = dict[tuple[str, str], tuple[list[pl.DataFrame], list[int]]]


def pull(node: Node, request: ChangesRequest, tables: Tables) -> tuple[ChangesResponse, Pulled]:
    """How far a service has got, after a short wait for the request's frontier, and what changed there."""
    request.tables.extend(Selection(table=table, columns=columns) for table, columns in tables.items())
    request.patience_s = PATIENCE_S
    progress, *pieces = node.peers[request.service].stub(InternalServiceStub, _TIMEOUT_S).Changes(request)
    pulled: Pulled = {}
    for piece in pieces:
        frames, resets = pulled.setdefault((piece.city, piece.table), ([], []))
        if piece.reset:
            resets.append(piece.shard)
        if piece.rows:
            frames.append(decode(piece.rows).with_columns(origin=pl.lit(piece.shard, pl.UInt8)))
    return progress, pulled


def serve_changes(progress: Progress, request: ChangesRequest) -> Iterator[ChangesResponse]:
    heads = progress.reach(request.frontier, request.patience_s, request.partition)
    if why := progress.outdated(heads, request.cities):
        raise Lagging(why)
    yield ChangesResponse(
        frontier=applied(heads),
        versions={int(head.id): head.version for head in heads},
        unsettled=[
            Unsettled(city=each.city, lane=each.lane, frontier=each.through) for each in due_fits(heads, SLOW)
        ],
    )
    tables = {selection.table: list(selection.columns) for selection in request.tables}
    for head in heads:
        since = request.since.get(shard := int(head.id), 0)
        for city, table, delta in shard_changes(progress, head, request.cities, tables, since):
            if delta.reset:
                yield ChangesResponse(city=city, table=table, shard=shard, reset=True)
            if delta.rows is not None:
                for _, data in encode_pieces(delta.rows.drop("version"), _PIECE_BYTES):
                    yield ChangesResponse(city=city, table=table, shard=shard, rows=data)


def shard_changes(
    progress: Progress, head: Head, cities: Sequence[str], tables: Tables, since: int
) -> Iterator[tuple[str, str, Delta]]:
    """The changes of one shard's tables after its version `since`. With no such version, all are resets."""
    whole = not 0 < head.first_version <= since <= head.version
    if not cities or (not whole and head.ledgers_version <= since):
        return
    store, since = progress.node.store, 0 if whole else since
    manifests = find_manifests(store, progress.worker, head.id, since)
    for city in cities:
        for table, columns in tables.items():
            if manifest := manifests.get((city, table)):
                delta = read_ledger(store, progress.worker, manifest, since, columns)
                yield city, table, delta._replace(reset=delta.reset or whole)
            elif whole:
                yield city, table, Delta(None, True, 0)
