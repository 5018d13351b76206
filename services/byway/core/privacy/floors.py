"""How many people a published fact needs."""

from dataclasses import dataclass

# Years with too few people at a spot are pooled in fixed runs of these lengths.
SPANS = (1, 2, 4, 8, 16)


@dataclass(frozen=True)
class Floors:
    """The fewest people behind a spot or cell, behind a name or filtered figure, and behind photo links."""

    spot: int = 5
    figure: int = 3
    links: int = 10
