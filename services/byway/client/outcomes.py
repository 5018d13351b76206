"""What the calls that write answer."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import polars as pl

from byway.core.records.fields import SCHEMAS
from byway.v1 import ingest_pb2 as pb


class _Sent(NamedTuple):
    token: str
    accepted: int
    rejected: list[tuple[int, str]]


class SendResult(_Sent):
    """The write `token`, how many records were `accepted`, and the position and reason of each `rejected`.

    It unpacks as those three. `forgotten` counts the records left out because their person was forgotten.
    """

    forgotten: int = 0


class Erasure(str):
    """The write token of a `forget`, which also says what it found.

    `erased` counts the records by source and kind, as in `sources`. It is empty if no one was found.
    `spared` names the other sources that have the id, and `repeated` is true if it was forgotten before.
    """

    erased: pl.DataFrame
    spared: list[str]
    repeated: bool

    @classmethod
    def of(cls, answer: pb.ForgetResponse) -> Self:
        erasure = cls(answer.token)
        erasure.erased, erasure.spared = source_counts(answer.erased), list(answer.spared)
        erasure.repeated = answer.repeated
        return erasure


def source_counts(sources: Sequence[pb.Source]) -> pl.DataFrame:
    schema = {"name": pl.String} | dict.fromkeys(SCHEMAS, pl.Int64)
    return pl.DataFrame({name: [getattr(source, name) for source in sources] for name in schema}, schema)
