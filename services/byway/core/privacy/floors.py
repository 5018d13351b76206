"""How many people a published fact needs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Floors:
    """The fewest people behind a spot or cell, behind a name or filtered figure, and behind photo links."""

    spot: int = 5
    figure: int = 3
    links: int = 10
