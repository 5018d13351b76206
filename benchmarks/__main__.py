"""Measures Byway beside peers and against limits, on simulated data. Exits with 1 if answers differ."""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks import commands, kernels, live, load, visits
from benchmarks.measure import PAPER, QUICK, Figure, Row, figure_table, row_table

PARTS = {
    "job": commands.whole_job,
    "kernels": kernels.rows,
    "stream": live.stream,
    "standing": live.standing_city,
    "freshness": live.freshness,
    "load": load.reading_under_load,
    "growth": commands.growth,
    "cities": live.many_cities,
    "commands": commands.each_command,
    "visits": visits.questions,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="by default, a new one")
    parser.add_argument("--quick", action="store_true", help="small sizes, to which the targets do not apply")
    parser.add_argument("--photos", type=Path, help="also time the first and a later import of this file")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("BYWAY_")]:
        del os.environ[name]
    print(f"Seed {options.seed}, {os.cpu_count()} cores.\n")
    measured: list[Row | Figure] = []
    with tempfile.TemporaryDirectory() as scratch:
        scale = QUICK if options.quick else PAPER
        parts = [PARTS[name](Path(scratch, name), scale, options.seed) for name in options.only]
        for part in (
            [*parts, commands.first_import(Path(scratch), options.photos)] if options.photos else parts
        ):
            for each in part:
                print(*each.cells(), sep=" | ", file=sys.stderr, flush=True)
                measured.append(each)
    rows = [each for each in measured if isinstance(each, Row)]
    print(row_table(rows), figure_table(each for each in measured if isinstance(each, Figure)), sep="\n\n")
    sys.exit(not all(row.agrees for row in rows))


main()
