"""Erasures outlast a restore: their hashes are copied to a topic that never expires.

Each shard also notes in `meta` how many hashes it bars, and from which offset. A process that starts on a
restored store sees there that some are lacking, and answers no read until they have been applied.
"""

import uuid

import numpy as np

from byway.core.arrays.table import Keys
from byway.engine.bus.log import Bus, Outgoing
from byway.engine.frontier import Frontier
from byway.engine.node import Node
from byway.engine.store.documents import Document
from byway.engine.store.encoding import FORMAT
from byway.topology import FORGOTTEN, INPUT
from byway.v1.events_pb2 import Command, Input

_HASH = np.dtype(">u8")
_HASHES_A_COMMAND = 50_000


def copies(sealed: Keys) -> list[Outgoing]:
    packed = [each.tobytes() for each in sealed.astype(_HASH).reshape(-1, 1)]
    return [Outgoing(FORGOTTEN, 0, each, key=each) for each in packed]


def copied(bus: Bus) -> Keys:
    values = (value for value in bus.read_all(FORGOTTEN) if len(value) == _HASH.itemsize)
    return np.unique(np.frombuffer(b"".join(values), _HASH).astype(np.uint64))


def tally(shard: int, barred: int, through: int) -> Document:
    return {"_id": _tally_id(shard), "barred": barred, "through": through}


def reapply(node: Node) -> Frontier:
    """Sends the hashes to each shard that lacks some. Returns the input that includes every erasure."""
    sealed, frontier = copied(node.bus).tolist(), []
    for shard in range(node.partitions):
        [noted] = node.store.get("meta", [_tally_id(shard)]) or [tally(shard, 0, 0)]
        through = noted["through"]
        for start in range(0, len(sealed), _HASHES_A_COMMAND) if noted["barred"] < len(sealed) else ():
            command = Command(id=uuid.uuid4().hex, forget_sealed=sealed[start : start + _HASHES_A_COMMAND])
            event = Input(format=FORMAT, command=command).SerializeToString()
            through = node.bus.publish([Outgoing(INPUT, shard, event)])[0] + 1
        frontier.append(through)
    return frontier


def _tally_id(shard: int) -> str:
    return f"erasures/{shard}"
