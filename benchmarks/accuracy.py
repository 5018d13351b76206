"""Agreement with inferred home on public check-ins, through the product: `python -m benchmarks.accuracy`.

Each row is a fresh `analyze()`, scored against the truth as `byway evaluate` scores it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import KDTree
from scipy.stats import spearmanr

from benchmarks import real_data
from benchmarks.measure import markdown
from byway import analyze
from byway.analysis.result import Analysis
from byway.core.evaluation.authority import compare_methods
from byway.core.evaluation.held_out import judged, method_scores
from byway.core.evaluation.metrics import calibration
from byway.core.spots.clustering.levels import PLACES
from byway.core.spots.queries.stored import StoredSpots
from byway.geo.cities import City
from byway.geo.grid import distance_m, project
from byway.sources import truth as answers
from byway.sources.simulator import simulate

Figures = dict[str, float]
FILES = {"friends": "friends.csv.gz", "users": "users.csv", "labels": "labels.csv"}
SIMPLE = ("temporal", "span", "active weeks", "share of days")
PUBLISHED = ("social", "temporal", "location", "svm", "dwe")
THINNED, ALONE = "a tenth of the days", "each city alone"
THINNING_SEEDS = (0, 10, 20)
# The least AUC, and the most calibration error.
TARGETS = {
    "foursquare": (0.98, 0.05),
    f"foursquare, {THINNED}": (0.935, 0.10),
    f"foursquare, {ALONE}": (0.965, 0.07),
    "new-york": (0.945, 0.05),
    f"new-york, {THINNED}": (0.875, 0.10),
    "world": (0.98, 0.07),
    "new-york, friends, users, labels": (0.956, None),
}
SPOT_TARGET = 0.85
SPOT_REACH_M = 100
SPOT_PEOPLE = 10
CROWDED = {
    "Times Square": (40.7580, -73.9855),
    "Penn Station": (40.7506, -73.9935),
    "Madison Square Garden": (40.7505, -73.9934),
}


def measure(
    found: Analysis, cities: Sequence[City], truth: pl.DataFrame, slow: bool = False
) -> list[Figures]:
    """For each city: each method's AUC, and more of `fused`. Only `slow` fits the paper's ensembles."""
    figures = []
    for city in cities:
        people = answers.with_truth(found.users(all_methods=slow, city=city.name), truth, city.id, None)
        scores = method_scores(people)
        table = compare_methods(people, scores).table
        fused = table.select("auc_low", "auc_high", "calibration_error").row(0, named=True)
        chance = chance_error(scores["fused"][judged(people)])
        size = {"people": people["truth"].count(), "chance": chance}
        figures.append(dict(table.select("method", "auc").rows()) | fused | size)
    return figures


def chance_error(scores: np.ndarray) -> float:
    """The calibration error that so few people would show if the scores were exactly right."""
    draws = np.random.default_rng(0).random((100, len(scores))) < scores
    return float(np.mean([calibration(scores, truth.astype(float))[2] for truth in draws]))


def line(name: str, each: list[Figures], rivals: Sequence[str], runs: int = 1) -> list[str]:
    """The mean over cities, and over several `runs` of them."""
    mean = {key: float(np.mean([one[key] for one in each])) for key in set.intersection(*map(set, each))}
    least, most = TARGETS.get(name, (None, None))
    interval = f" ({mean['auc_low']:.3f}–{mean['auc_high']:.3f})" if len(each) == 1 else ""
    error = mean["calibration_error"]
    return [
        name,
        f"{round(mean['people'] * len(each) / runs):,}",
        f"{mean['fused']:.3f}{interval}",
        verdict(round(mean["fused"], 3) >= least, least) if least else "",
        f"{error:.3f} ({mean['chance']:.3f})",
        verdict(round(error, 3) <= most, most) if most else "",
        *(f"{mean[rival]:.3f}" if rival in mean else "" for rival in rivals),
    ]


def verdict(met: bool, target: float) -> str:
    return f"{target}, {'met' if met else 'missed'}"


def judge_photos(name: str, photos: pl.DataFrame, cities: list[City], truth: pl.DataFrame) -> list[list[str]]:
    """With all the photos, with a tenth of them, and with none from outside each city."""
    thin = [
        measure(analyze(real_data.thinned(photos, seed), cities), cities, truth) for seed in THINNING_SEEDS
    ]
    lines = [
        line(name, measure(analyze(photos, cities), cities, truth), SIMPLE),
        line(f"{name}, {THINNED}", [city for run in thin for city in run], SIMPLE, len(thin)),
    ]
    if len(cities) > 1:
        alone = [measure(analyze(real_data.inside(photos, city), city), [city], truth)[0] for city in cities]
        lines.append(line(f"{name}, {ALONE}", alone, SIMPLE))
    return lines


def judge_photos_only(root: Path) -> Iterator[list[str]]:
    photos, cities, truth = real_data.other_cities(real_data.read_photos(root / "foursquare/photos.csv.gz"))
    yield from judge_photos(f"{len(cities)} other cities", photos, cities, answers.read_truth(truth))
    for data, cities in real_data.cities().items():
        photos = real_data.read_photos(root / data / "photos.csv.gz")
        yield from judge_photos(data, photos, cities, answers.read_truth(root / data / "truth.csv"))
    world = simulate(photos=60_000, people=6_000, friendships=30_000)
    found = analyze(world.photos, "Kyoto")
    kyoto = [city for city in found.cities() if city.id == "kyoto"]
    yield line("simulated Kyoto", measure(found, kyoto, answers.read_truth(world.truth)), SIMPLE)


def judge_with_more(root: Path) -> Iterator[list[str]]:
    for data in ("new-york", "world"):
        cities, truth = real_data.cities()[data], answers.read_truth(root / data / "truth.csv")
        photos = partial(analyze, root / data / "photos.csv.gz", cities)
        for given in (("friends", "users"), ("friends", "users", "labels")):
            found = photos(**{name: root / data / FILES[name] for name in given})
            yield line(", ".join((data, *given)), measure(found, cities, truth, slow=True), PUBLISHED)


def judge_spots(folder: Path, city: City) -> list[list[str]]:
    """Obscurity against the truth's share of locals among the people with a photo near each spot."""
    photos = pl.read_csv(folder / "photos.csv.gz", schema_overrides={"user_id": pl.String})
    found, truth = analyze(photos, city), answers.read_truth(folder / "truth.csv")
    lines = []
    for unit, level in (("areas of level 3", 3), ("places", None)):
        spots = found.spots(sort="obscurity", level=level, limit=0)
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
        lines.append([name, f"{correlation:.3f}", verdict(correlation >= SPOT_TARGET, SPOT_TARGET)])
    for place, point in CROWDED.items():
        near = distance_m(spots["lat"], spots["lon"], *point) <= SPOT_REACH_M
        rank = int(np.argmax(np.where(near, spots["people"], 0))) + 1
        lines.append([f"new-york: busiest place at {place}, by obscurity", f"{rank:,} of {len(spots):,}", ""])
    return lines


def judge_dresden(root: Path) -> list[list[str]]:
    """There are no labels, so these only show that the scores are plausible on photos."""
    found = analyze(root / "dresden" / "photos.csv.gz", "Dresden")
    authority, stored = (
        found.users()["authority"],
        StoredSpots(found.batch.tables("dresden"), found.batch.floors),
    )
    return [
        ["dresden: people more likely local than not", f"{(authority > 0.5).mean():.0%}", ""],
        ["dresden: locals' share of all visits to places", f"{stored.baseline(PLACES):.0%}", ""],
    ]


def main() -> None:
    root = real_data.folder()
    header = ["Data", "People", "fused (95%)", "Target", "Calibration error (by chance)", "Target"]
    print(markdown([*header, *SIMPLE], list(judge_photos_only(root))), end="\n\n", flush=True)
    print(markdown([*header, *PUBLISHED], list(judge_with_more(root))), end="\n\n", flush=True)
    spot_lines = judge_spots(root / "new-york", real_data.cities()["new-york"][0])
    print(markdown(["Photos only", "Figure", "Target"], spot_lines + judge_dresden(root)))


if __name__ == "__main__":
    main()
