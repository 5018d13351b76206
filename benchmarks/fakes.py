"""What simulated fake accounts can do to real cities' lists: `python -m benchmarks.fakes [CITY ...]`.

docs/ranking.md describes the scenarios. A cell has the harm to the admin's list, and to a reader's if that
differs.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import real_data
from benchmarks.fake_accounts import AIMS, COVERS, Scenario, Target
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
    """(accounts, cover, uploads). Where a city has upload times, forging them is the stronger move."""
    strongest = "backdated" if dated else "absent"
    yield from ((10, cover, strongest) for cover in COVERS)
    yield from ((accounts, "scattered", strongest) for accounts in (20, 50))
    if dated:
        yield from ((accounts, "patient", "recent") for accounts in (10, 20, 50))
        yield 10, "patient", "absent"


def judge(city: str, tried: Target) -> Iterator[list[str]]:
    for accounts, cover, uploads in trials(tried.photos["uploaded_at"].count() > 0):
        harms = [tried.harm(Scenario(aim, cover, uploads, accounts)) for aim in AIMS]
        cells = [f"{admin} ({reader})" if reader != admin else str(admin) for admin, reader in harms]
        yield [city, str(accounts), cover, uploads, *cells]


if __name__ == "__main__":
    print(markdown(["City", "Accounts", "Cover", "Upload times", *AIMS], []))
    for name in sys.argv[1:] or CITIES:
        for line in judge(name, target(real_data.folder(), name)):
            print(f"| {' | '.join(line)} |", flush=True)
