"""What simulated fake accounts can do to real cities' lists: `python -m benchmarks.fakes [CITY ...]`.

docs/ranking.md describes the scenarios. A cell has the harm to the admin's list, and to a reader's if that
differs.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import real_data
from benchmarks.fake_accounts import AIMS, COVERS, GEMS, Scenario, Target
from benchmarks.measure import markdown
from benchmarks.places import read_photos
from byway.sources.osm import read_places

# Each data set, and whether it has its map.
CITIES = {
    "dresden": ("dresden", True),
    "dresden-unmapped": ("dresden", False),
    "lyon": ("lyon", True),
    "lyon-unmapped": ("lyon", False),
    "new-york": ("new-york", False),
}


def target(root: Path, city: str) -> Target:
    data, mapped = CITIES[city]
    places = read_places(root / data / "places.osm.pbf") if mapped else None
    return Target(read_photos(root / data / "photos.csv.gz"), places)


def trials(dated: bool) -> Iterator[tuple[int, str, str]]:
    """(accounts, cover, uploads)."""
    strongest = _strongest(dated)
    yield from ((10, cover, strongest) for cover in COVERS)
    yield from ((accounts, "scattered", strongest) for accounts in (20, 50))
    if dated:
        yield from ((accounts, "patient", "recent") for accounts in (10, 20, 50))
        yield 10, "patient", "absent"


def judge(city: str, tried: Target) -> Iterator[list[str]]:
    dated = tried.photos["uploaded_at"].count() > 0
    for accounts, cover, uploads in trials(dated):
        harms = [tried.harm(Scenario(aim, cover, uploads, accounts)) for aim in AIMS]
        yield [city, str(accounts), cover, uploads, *(_cell(*harm) for harm in harms)]
    # Accounts that all go to the same five gems could be caught by that. These could not.
    uploads = _strongest(dated)
    singly = [Scenario("demote", "as tourists", uploads, gems=range(n, n + 1), seed=n) for n in range(GEMS)]
    demoted = _cell(*np.sum([tried.harm(scenario) for scenario in singly], axis=0))
    cells = [demoted if aim == "demote" else "" for aim in AIMS]
    yield [city, "10", "as tourists, one gem at a time", uploads, *cells]


def _strongest(dated: bool) -> str:
    """Where a city has upload times, forging them is the stronger move."""
    return "backdated" if dated else "absent"


def _cell(admin: int, reader: int) -> str:
    return f"{admin} ({reader})" if reader != admin else str(admin)


if __name__ == "__main__":
    print(markdown(["City", "Accounts", "Cover", "Upload times", *AIMS], []))
    for name in sys.argv[1:] or CITIES:
        for line in judge(name, target(real_data.folder(), name)):
            print(f"| {' | '.join(line)} |", flush=True)
