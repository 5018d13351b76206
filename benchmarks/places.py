"""How good the list of places is on real cities: `python -m benchmarks.places`.

docs/ranking.md says what each figure means, and which cities the rules were set on.
"""

import re
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import KDTree
from scipy.stats import binomtest, spearmanr

from benchmarks import real_data
from benchmarks.measure import markdown
from byway import analyze
from byway.analysis import Analysis
from byway.core.evaluation.metrics import auc
from byway.core.spots.places.kinds import with_kinds, with_traits
from byway.core.spots.text.vocabulary import load_vocabulary
from byway.core.spots.text.words import fold, respellings
from byway.geo.grid import distance_m, project
from byway.sources.files.staging import Staging
from byway.sources.files.table import Options
from byway.sources.osm import read_places

BEARING = r"\d k?m [a-z-]+ of |(?:^N|, n)ear "
LISTED_M, NAMING_M, KNOWN_BY = 100, 200, 3
SPLITS, RESAMPLES = 10, 1000
STABLE_SIGNALS = ("obscurity", "quality", "attention", "appreciation")


def read_photos(path: Path) -> pl.DataFrame:
    staging = Staging(None, Options())
    staging.read("photos", path)
    return pl.concat(staging.batches("photos"))


def share(hits: int, total: int) -> str:
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return f"{hits} of {total}, {hits / total:.0%} ({low:.0%}–{high:.0%})"


def mean(values: pl.Series, digits: int) -> str:
    """With the range of the middle 80%."""
    low, high = np.quantile(values.to_numpy(), [0.1, 0.9])
    return f"{values.mean():.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def gaps_m(spots: pl.DataFrame, points: pl.DataFrame) -> np.ndarray:
    """From each spot to the nearest point."""
    origin = spots["lat"][0], spots["lon"][0]
    here, there = (project(each["lat"], each["lon"], origin) for each in (spots, points))
    return KDTree(there).query(here)[0]


def against_guide(spots: pl.DataFrame, guide: pl.DataFrame) -> str:
    """The AUC of `quality` for being in the guide, within fifths of popularity, with a bootstrap's 95%."""
    listed = gaps_m(spots, guide.drop_nulls()) <= LISTED_M
    quality, people = spots["quality"].to_numpy(), spots["people"].to_numpy()
    fifth = np.searchsorted(np.quantile(people, [0.2, 0.4, 0.6, 0.8]), people)

    def within_fifths(rows: np.ndarray) -> float:
        groups = [rows[fifth[rows] == each] for each in np.unique(fifth[rows])]
        return np.mean([auc(quality[each], listed[each]) for each in groups if 0 < listed[each].mean() < 1])

    chance = np.random.default_rng(0)
    draws = [within_fifths(chance.integers(len(spots), size=len(spots))) for _ in range(RESAMPLES)]
    low, high = np.quantile(draws, [0.025, 0.975])
    return f"{within_fifths(np.arange(len(spots))):.2f} ({low:.2f}–{high:.2f})"


def well_known(photos: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """The photos whose tags name a mapped `sight` nearby, which several people do."""
    kinds = with_traits(with_kinds(places.rename({"kind": "place_kind"})))
    sights = kinds.filter(pl.col("role").is_in(["sight", "ground", "feature"]), pl.col("kind").is_not_null())
    names = pl.concat(
        sights.select(sight="name", own_lat="lat", own_lon="lon", term=fold(spelt))
        for spelt in respellings(pl.col("name"))
    ).unique()
    # A common word, or the name of a district, confirms no sight.
    common = load_vocabulary().classify(names["term"].unique()).filter("generic")["term"]
    districts = kinds.filter(kind="district").select(fold(pl.col("name")))["name"]
    names = names.filter(~pl.col("term").is_in(pl.concat([common, districts]).implode()))
    tags = photos.with_row_index("row").with_columns(term=pl.col("tags").str.split(";")).explode("term")
    uses = tags.with_columns(fold(pl.col("term"))).join(names, on="term")
    uses = uses.filter(distance_m(uses["lat"], uses["lon"], uses["own_lat"], uses["own_lon"]) <= NAMING_M)
    return uses.filter(pl.col("user_id").n_unique().over("sight") >= KNOWN_BY)


def named_blind(photos: pl.DataFrame, places: pl.DataFrame) -> tuple[str, str]:
    """How many well-known sights are listed by name, and how many also get most of their own photos."""
    uses = well_known(photos, places)
    blind = analyze(photos.drop("tags", "title"), places=places)
    spots = blind.spots()

    def same(name: str) -> pl.Expr:
        return fold(pl.col(name)).str.contains(fold(pl.col("sight")), literal=True).fill_null(False)

    near = uses.select("sight", "own_lat", "own_lon").unique().join(spots["name", "lat", "lon"], how="cross")
    near = near.filter(distance_m(near["lat"], near["lon"], near["own_lat"], near["own_lon"]) <= LISTED_M)
    held = uses.cast({"row": pl.Int64}).join(
        blind.photos().select(pl.col("row").cast(pl.Int64), spot_name="name"), on="row"
    )
    most = held.group_by("sight", "spot_name").agg(people=pl.col("user_id").n_unique())
    most = most.sort("people", "spot_name").unique("sight", keep="last")
    total = uses["sight"].n_unique()
    return share(near.filter(same("name"))["sight"].n_unique(), total), share(
        most.filter(same("spot_name")).height, total
    )


def other_half(one: Analysis, other: Analysis) -> dict[str, float]:
    """How far the second half of the people bears out the first half's top 20, and its scores."""
    spots, theirs = one.spots(), other.spots()
    photos = other.photos().join(other.users().select("user_id", "authority"), on="user_id")
    # Where obscurity is zero, as every reason states it.
    usual = int(re.search(r"Locals make (\d+)%", other.spot(theirs["spot_id"][0]).reason)[1]) / 100
    leaning = 0
    for lat, lon, radius_m in spots.head(20)["lat", "lon", "radius_m"].rows():
        there = photos.filter(distance_m(photos["lat"], photos["lon"], lat, lon) <= max(radius_m, LISTED_M))
        leaning += (there.unique("user_id")["authority"].mean() or 0) > usual
    both = spots.join(theirs, on="spot_id")
    return {
        "leaning": leaning,
        "listed": spots.head(20).join(theirs.filter(pl.col("obscurity") > 0), on="spot_id").height,
        **{
            name: spearmanr(both[name], both[f"{name}_right"], nan_policy="omit").statistic
            for name in STABLE_SIGNALS
        },
    }


def halves(photos: pl.DataFrame, places: pl.DataFrame) -> list[list[str]]:
    people, figures = photos["user_id"].unique().sort(), []
    for seed in range(SPLITS):
        first = pl.col("user_id").is_in(people.sample(fraction=0.5, seed=seed).implode())
        pair = [analyze(photos.filter(half), places=places) for half in (first, ~first)]
        figures += [other_half(*pair), other_half(*pair[::-1])]
    each = pl.DataFrame(figures)
    return [
        [
            "dresden: top 20 of half the people that lean to locals in the other half",
            mean(each["leaning"], 1),
            "14",
        ],
        ["dresden: those that the other half also lists, with its own 5 people", mean(each["listed"], 1), ""],
        *(
            [f"dresden: `{name}` of one half against the other's", mean(each[name], 2), ""]
            for name in STABLE_SIGNALS
        ),
    ]


def judge(root: Path) -> list[list[str]]:
    lines = []
    for data in ("lyon", "dresden", "new-york"):
        folder = root / data
        places = read_places(path) if (path := folder / "places.osm.pbf").exists() else None
        photos = read_photos(folder / "photos.csv.gz")
        spots = analyze(photos, places=places).spots()
        if (guide := folder / "guide.csv").exists():
            figure = against_guide(spots, pl.read_csv(guide))
            lines.append([f"{data}: `quality` against the guide, AUC", figure, "0.75" * (data == "lyon")])
        if places is not None:
            listed, holding = named_blind(photos, places)
            lines += [
                [
                    f"{data}: bearings in the top 50",
                    str(spots.head(50)["name"].str.contains(BEARING).sum()),
                    "0",
                ],
                [f"{data}: well-known sights listed under their name, with no tags", listed, "85%"],
                [
                    f"{data}: those whose own spot gets more of their photographers than any other",
                    holding,
                    "",
                ],
            ]
        if data == "dresden":
            lines += halves(photos, places)
    return lines


if __name__ == "__main__":
    print(markdown(["Places", "Figure", "Target"], judge(real_data.folder())))
