"""The peers' job through `analyze()`: `python benchmarks/analyze_job.py FOLDER`.

It reads a simulated folder, prints the people as CSV, and writes `spots.parquet` there.
"""

import sys
from pathlib import Path

import byway


def main(folder: Path) -> None:
    city = byway.analyze(folder / "photos.csv", users=folder / "users.csv", friends=folder / "friends.csv")
    city.spots().write_parquet(folder / "spots.parquet")
    people = city.users(also_methods=["location"])
    people.select("user_id", "authority", "social", "temporal", "location").write_csv(sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
