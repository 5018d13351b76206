"""Says what a worker has missed, and what to do about it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from byway.engine.commit.heads import Head
from byway.topology import INPUT, WORKERS


def what_is_missing(worker: str, heads: Sequence[Head]) -> str:
    """Empty if nothing is."""
    if not (gapped := [head for head in heads if head.gaps]):
        return ""
    if WORKERS[worker].topic != INPUT:
        return f"Kafka dropped events before {WORKERS[worker].service} read them. Run `byway rebuild`."
    after, befores = min(head.missed_after for head in gapped), [head.missed_before for head in gapped]
    span = f" after {_moment(after)}" if after else ""
    if all(befores):
        span += f"{' and' if span else ''} before {_moment(max(befores) + 1000)}"
    return (
        f"Kafka has lost part of the input (partition {', '.join(head.id for head in gapped)}). Writes that "
        f"were acknowledged{span or ' until now'} may be missing. Send them again, then run `byway rebuild`."
    )


def _moment(stamp: int) -> str:
    return f"{datetime.fromtimestamp(stamp / 1000, UTC):%Y-%m-%d %H:%M:%S} UTC"
