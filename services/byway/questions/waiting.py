"""What a read waits for."""

from typing import Literal

from byway.errors import InvalidInput
from byway.v1.common_pb2 import Wait

# Every acknowledged write settled, or applied; nothing; or a `Wait` with a write token.
Waiting = Literal["settled", "applied", "none"] | Wait


def wait_for(wait: Waiting) -> Wait:
    if isinstance(wait, Wait):
        return wait
    if wait not in ("settled", "applied", "none"):
        raise InvalidInput(f'Cannot wait for {wait!r}. Use "settled", "applied", "none" or a Wait.')
    return Wait() if wait == "none" else Wait(token="latest", settled=wait == "settled")
