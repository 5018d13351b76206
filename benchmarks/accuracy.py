"""Agreement with inferred home on public check-ins, through the product: `python -m benchmarks.accuracy`.

Each row is a fresh `byway import`, scored against `truth.csv` as `byway evaluate` scores it.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import environ
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import KDTree
from scipy.stats import spearmanr

from benchmarks import real_data
from benchmarks.measure import markdown
from byway import Client
from byway.core.evaluation.authority import compare_methods
from byway.core.evaluation.held_out import method_scores
from byway.geo.cities import City
from byway.geo.grid import distance_m, project
from byway.sources import truth as answers
from byway.sources.simulator import simulate

FILES = {"friends": "friends.csv.gz", "users": "users.csv", "labels": "labels.csv"}
GIVEN = ((), ("friends", "users"), ("friends", "users", "labels"))
RIVALS = ("social", "temporal", "location", "svm", "dwe", "span", "active weeks", "share of days")
TARGETS = {("new-york", GIVEN[0]): 0.93, ("new-york", GIVEN[2]): 0.956, ("world", GIVEN[1]): 0.98}
SPOT_TARGET = 0.85
SPOT_REACH_M = 100
SPOT_PEOPLE = 10
CROWDED = {
    "Times Square": (40.7580, -73.9855),
    "Penn Station": (40.7506, -73.9935),
    "Madison Square Garden": (40.7505, -73.9934),
}


@contextmanager
def imported(cities: list[City], *arguments: str | Path) -> Iterator[Client]:
    """A client on a fresh store, after `byway import ARGUMENTS`."""
    with tempfile.TemporaryDirectory(prefix="byway-accuracy-") as scratch:
        with Client(data_dir=scratch) as client:
            for city in cities:
                client.add_city(city)
        settings = {name: value for name, value in environ.items() if not name.startswith("BYWAY_")}
        command = [Path(sys.executable).with_name("byway"), "import", *arguments]
        done = subprocess.run(command, env=settings | {"BYWAY_DATA_DIR": scratch}, capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode())
        with Client(data_dir=scratch) as client:
            yield client


def measure(client: Client, city_id: str, truth: pl.DataFrame) -> dict[str, float]:
    """Each method's AUC, and for `fused` also its interval and calibration error."""
    people = answers.with_truth(client.users(city_id, limit=0, all_methods=True), truth, city_id, None)
    table = compare_methods(people, method_scores(people)).table
    fused = table.select("auc_low", "auc_high", "calibration_error").row(0, named=True)
    return dict(table.select("method", "auc").rows()) | fused | {"people": people["truth"].count()}


def line(name: str, given: tuple[str, ...], figures: dict[str, float], target: float | None) -> list[str]:
    interval = f" ({figures['auc_low']:.3f}–{figures['auc_high']:.3f})" if "auc_low" in figures else ""
    return [
        name,
        ", ".join(("photos", *given)),
        f"{figures['people']:,}" if "people" in figures else "",
        f"{figures['fused']:.3f}{interval}",
        "" if target is None else verdict(figures["fused"], target),
        *(f"{figures[each]:.3f}" if each in figures else "" for each in ("calibration_error", *RIVALS)),
    ]


def verdict(figure: float, target: float) -> str:
    return f"{target}, {'met' if figure >= target else 'missed'}"


def judge_spots(client: Client, city: City, folder: Path, truth: pl.DataFrame) -> list[list[str]]:
    """Obscurity against the truth's share of locals among the people with a photo near each spot."""
    photos = pl.read_csv(folder / "photos.csv.gz", schema_overrides={"user_id": pl.String})
    lines = []
    for unit, level in (("areas of level 3", 3), ("places", None)):
        spots = client.spots(city.id, sort="obscurity", level=level, limit=0)
        centres, points = (
            project(each["lat"], each["lon"], (city.lat, city.lon)) for each in (spots, photos)
        )
        away_m, nearest = KDTree(centres).query(points)
        shares = (
            photos.select("user_id", spot=nearest)
            .filter(away_m <= SPOT_REACH_M)
            .unique()
            .join(truth, on="user_id")
            .group_by("spot")
            .agg(pl.col("familiar").mean(), people=pl.len())
            .filter(pl.col("people") >= SPOT_PEOPLE)
        )
        correlation = spearmanr(spots["obscurity"].gather(shares["spot"]), shares["familiar"]).statistic
        name = f"new-york: rank correlation of obscurity with the share of locals, {len(shares)} {unit}"
        lines.append([name, f"{correlation:.3f}", verdict(correlation, SPOT_TARGET)])
    for place, point in CROWDED.items():
        near = distance_m(spots["lat"], spots["lon"], *point) <= SPOT_REACH_M
        rank = int(np.argmax(np.where(near, spots["people"], 0))) + 1
        lines.append([f"new-york: busiest place at {place}, by obscurity", f"{rank:,} of {len(spots):,}", ""])
    return lines


def judge_dresden(root: Path) -> list[list[str]]:
    """There are no labels, so these only show that the scores are plausible on photos."""
    with imported([], root / "dresden" / "photos.csv.gz") as client:
        authority, spots = client.users("dresden", limit=0)["authority"], client.spots("dresden", limit=0)
    return [
        ["dresden: people more likely local than not", f"{(authority > 0.5).mean():.0%}", ""],
        [
            "dresden: locals' share of visits to spots",
            f"{spots['locals'].sum() / spots['people'].sum():.0%}",
            "",
        ],
    ]


def judge_thinned(folder: Path, city: City) -> list[str]:
    """A random tenth of each person's days, which is about as seldom as people post photos."""
    photos = pl.read_csv(folder / "photos.csv.gz", infer_schema=False)
    _, day = np.unique(photos["user_id"] + " " + photos["taken_at"].str.head(10), return_inverse=True)
    kept = np.random.default_rng(0).random(day.max() + 1) < 0.1
    with tempfile.TemporaryDirectory(prefix="byway-accuracy-") as scratch:
        photos.filter(kept[day]).write_csv(path := Path(scratch) / "photos.csv")
        with imported([city], path) as client:
            figures = measure(client, city.id, answers.read_truth(folder / "truth.csv"))
    return line("new-york, a tenth of the days", (), figures, None)


def judge_simulation() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory(prefix="byway-accuracy-") as scratch:
        folder = Path(scratch)
        simulate(photos=60_000, people=6_000, friendships=30_000).write(folder)
        for given in GIVEN[:2]:
            options = [f"--{name}={folder / name}.csv" for name in given]
            with imported([], folder / "photos.csv", *options) as client:
                figures = measure(client, "kyoto", answers.read_truth(folder / "truth.csv"))
            yield line("simulated Kyoto", given, figures, None)


def main() -> None:
    root = real_data.folder()
    lines, spot_lines = [], []
    for data, cities in real_data.cities().items():
        folder = root / data
        truth = answers.read_truth(folder / "truth.csv")
        for given in GIVEN:
            options = [f"--{name}={folder / FILES[name]}" for name in given]
            with imported(cities, folder / "photos.csv.gz", *options) as client:
                figures = [measure(client, city.id, truth) for city in cities]
                if data == "new-york" and not given:
                    spot_lines = judge_spots(client, cities[0], folder, truth)
            name, overall = data, figures[0]
            if len(cities) > 1:
                lines += [
                    line(f"{data}, {c.name}", given, f, None) for c, f in zip(cities, figures, strict=True)
                ]
                shared = set.intersection(*map(set, figures)) - {"auc_low", "auc_high", "people"}
                name, overall = f"{data}, mean", {key: np.mean([f[key] for f in figures]) for key in shared}
            lines.append(line(name, given, overall, TARGETS.get((data, given))))
    lines.append(judge_thinned(root / "new-york", real_data.cities()["new-york"][0]))
    header = ["Data", "Given", "People", "fused (95%)", "Target", "Calibration error", *RIVALS]
    print(markdown(header, [*lines, *judge_simulation()]), end="\n\n")
    print(markdown(["Photos only", "Figure", "Target"], spot_lines + judge_dresden(root)))


if __name__ == "__main__":
    main()
