"""What a read waits for."""

from typing import Literal

from byway.errors import InvalidInput
from byway.v1.common_pb2 import Wait

# Every acknowledged write settled, or applied; nothing; or a `Wait` with a write token.
# "auto" is "settled" in a city that is quiet, and "applied" in one that others keep writing to.
Waiting = Literal["auto", "settled", "applied", "none"] | Wait


def wait_for(wait: Waiting, own_token: str = "") -> Wait:
    """Under "auto", the writes of `own_token` are settled in any city."""
    match wait:
        case Wait():
            return wait
        case "auto":
            return Wait(token="latest", settled=True, unless_busy=True, own_token=own_token)
        case "settled" | "applied":
            return Wait(token="latest", settled=wait == "settled")
        case "none":
            return Wait()
    raise InvalidInput(f'Cannot wait for {wait!r}. Use "auto", "settled", "applied", "none" or a Wait.')
