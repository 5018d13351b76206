"""The names of the methods that score authority. The first is the default."""

from byway.errors import InvalidInput

METHODS = ("fused", "social", "temporal", "location", "svm", "dwe", "span")
# These need the slow lane's fits.
SLOW_METHODS = ("location", "svm", "dwe")


def read_method(name: str) -> str:
    if name and name not in METHODS:
        raise InvalidInput(f"There is no method {name[:40]!r}. Choose from {', '.join(METHODS)}.")
    return name or METHODS[0]
