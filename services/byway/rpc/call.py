"""What a handler knows about the call that it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field

from byway.v1.common_pb2 import ROLE_ADMIN


@dataclass(frozen=True)
class Call:
    role: int
    deadline: float  # on the monotonic clock
    token: str | None
    active: Callable[[], bool]  # false once the caller has gone
    on_end: Callable[[Callable[[], object]], object]  # registers a function to run then
    # The tables and columns that changed before an earlier try at this call could read them.
    missed: set[tuple[str, tuple[str, ...]]] = field(default_factory=set)

    @property
    def admin(self) -> bool:
        return self.role == ROLE_ADMIN
