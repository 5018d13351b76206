"""The paper's method as a plain script on the fastest peers: `python benchmarks/peer_job.py FOLDER`.

It reads a simulated folder and writes `peer_users.csv` and `peer_spots.csv` there. It uses nothing of
Byway's.
"""

import sys
from pathlib import Path

import fastcluster
import numpy as np
import polars as pl
import tomotopy
from scipy import sparse
from scipy.cluster.hierarchy import fcluster
from sklearn.mixture import BayesianGaussianMixture

LAT, LON, RADIUS_M = 35.02107, 135.75385, 12_000


def social(folder: Path) -> pl.DataFrame:
    edges = pl.read_csv(folder / "friends.csv", infer_schema=False)
    users = pl.read_csv(folder / "users.csv", infer_schema=False)
    seeds = users.filter(pl.col("location").str.contains("(?i)ky[oō]to|^京都"))["user_id"]
    people = pl.concat([edges["user_id"], edges["friend_id"], seeds]).unique()
    source, target, seed = (ids.cast(pl.Enum(people)).to_physical().to_numpy() for ids in (*edges, seeds))
    matrix = sparse.csr_array((0.85 / np.bincount(source)[source], (target, source)), (len(people),) * 2)
    scores, change = np.bincount(seed, minlength=len(people)) / len(seed), 1.0
    while change > 1e-7:
        before, scores = scores, matrix @ scores
        scores[seed] += (1 - scores.sum()) / len(seed)
        change = np.abs(scores - before).sum()
    return pl.DataFrame({"user_id": people, "social": scores})


def temporal(photos: pl.DataFrame) -> pl.DataFrame:
    years = photos.group_by("user_id", "year").agg(
        days=pl.col("day").filter("inside").n_unique(), anywhere=pl.col("day").n_unique()
    )
    days, year = pl.col("days"), pl.col("year")
    terms = 0.8 ** (year.max() - year) * days * days / pl.col("anywhere")
    return years.with_columns(term=terms).group_by("user_id").agg(temporal=(days > 0).mean() * pl.sum("term"))


def location(photos: pl.DataFrame) -> pl.DataFrame:
    xy = photos.select("x", "y")
    mixture = BayesianGaussianMixture(
        n_components=100, weight_concentration_prior_type="dirichlet_distribution"
    )
    region = mixture.fit(xy.sample(min(50_000, xy.height)).to_numpy()).predict(xy.to_numpy())
    model = tomotopy.LDAModel(k=2, alpha=25, eta=0.01)
    model.optim_interval = 0
    for people in photos.group_by(pl.Series(region)).agg("user_id")["user_id"]:
        model.add_doc(people.to_list())
    model.train(1000, workers=1)
    first, second = (model.get_topic_word_dist(group, normalize=False) for group in range(2))
    return pl.DataFrame({"user_id": list(model.used_vocabs), "location": first / (first + second)})


def spots(photos: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
    points = photos.select("x", "y").unique()
    spot = fcluster(fastcluster.linkage_vector(points.to_numpy(), "centroid"), 150, "distance")
    visits = photos.join(points.with_columns(spot=spot), on=["x", "y"]).unique(["spot", "year", "user_id"])
    familiar = users.select("user_id", local=pl.col("temporal").rank() / pl.len())
    totals = visits.unique(["year", "user_id"]).join(familiar, on="user_id").group_by("year")
    local = pl.col("local")
    totals = totals.agg(locals=local.sum(), visitors=(1 - local).sum())
    shares = visits.join(familiar, on="user_id").join(totals, on="year").group_by("spot", "year")
    shares = shares.agg(up=(local / pl.col("locals")).sum(), down=((1 - local) / pl.col("visitors")).sum())
    return shares.group_by("spot").agg(
        obscurity=pl.col("up").pow(2).sum().sqrt() - pl.col("down").pow(2).sum().sqrt()
    )


def main(folder: Path) -> None:
    photos = pl.read_csv(
        folder / "photos.csv", schema_overrides={"user_id": pl.String, "photo_id": pl.String}
    )
    photos = photos.with_columns(
        day=pl.col("taken_at").str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False).dt.date(),
        x=(pl.col("lon") - LON) * 111_195 * np.cos(np.radians(LAT)),
        y=(pl.col("lat") - LAT) * 111_195,
    ).drop_nulls(["user_id", "day", "x"])
    photos = photos.with_columns(
        year=pl.col("day").dt.year(), inside=pl.col("x") ** 2 + pl.col("y") ** 2 < RADIUS_M**2
    )
    here = photos.filter("inside")
    users = location(here).join(temporal(photos), on="user_id").join(social(folder), on="user_id", how="left")
    users.write_csv(folder / "peer_users.csv")
    spots(here, users).write_csv(folder / "peer_spots.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
