"""The embedded command line: the whole job beside a script of peers, and each command, start-up included."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.measure import Figure, Row, Scale, timed
from byway.sources.simulator import simulate

BYWAY = Path(sys.executable).with_name("byway")
# A small process in between, because a child's peak memory starts from its parent's.
_WATCHER = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    out: str


def run(*command: object, **env: object) -> Run:
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        words = [sys.executable, "-S", "-c", _WATCHER, *map(str, command)]
        status = subprocess.call(
            words, stdout=out, stderr=err, env=os.environ | {k: str(v) for k, v in env.items()}
        )
        seconds = time.perf_counter() - began
        out.seek(0), err.seek(0)
        if status:
            raise RuntimeError(err.read())
        text, _, peak_kb = out.read().rstrip().rpartition("\n")
    return Run(seconds, int(peak_kb) * 1024 / 1e9, text)


class Folder:
    """Simulated files, and the store that they go into."""

    def __init__(self, path: Path, scale: Scale, seed: int) -> None:
        self.path = path
        simulate(scale.photos, scale.people, scale.friendships, seed).write(path)

    def byway(self, *words: object) -> Run:
        return run(BYWAY, *words, BYWAY_DATA_DIR=self.path / "store")

    def import_afresh(self) -> Run:
        shutil.rmtree(self.path / "store", ignore_errors=True)
        photos, users, friends = (self.path / f"{name}.csv" for name in ("photos", "users", "friends"))
        return self.byway("import", photos, "--users", users, "--friends", friends)


def whole_job(scratch: Path, scale: Scale, seed: int) -> Iterator[Row]:
    folder = Folder(scratch, scale._replace(photos=min(scale.photos, 100_000)), seed)

    def job() -> str:
        folder.import_afresh()
        folder.byway("spots", "Kyoto")
        return folder.byway("users", "Kyoto", "--format", "csv", "--limit", 0).out

    job()  # Fills the compiler's cache.
    byway_s, text = timed(job)
    peer = run(sys.executable, Path(__file__).with_name("peer_job.py"), scratch)
    ids = {"user_id": pl.String}
    both = pl.read_csv(io.StringIO(text), schema_overrides=ids).join(
        pl.read_csv(scratch / "peer_users.csv", schema_overrides=ids), on="user_id"
    )
    social, temporal = (both.select(pl.corr(name, f"{name}_right")).item() for name in ("social", "temporal"))
    evidence = f"correlation of social scores {social:.3f}, of temporal scores {temporal:.3f}"
    work = "Whole job from files: `import`, `spots`, `users`"
    yield Row(work, byway_s, "a script of peers", peer.seconds, 20, min(social, temporal) > 0.95, evidence)


def growth(scratch: Path, scale: Scale, seed: int) -> Iterator[Figure]:
    base, large = (
        Folder(scratch / str(times), scale._replace(photos=times * scale.photos), seed).import_afresh()
        for times in (1, 10)
    )
    yield Figure("From files to settled spots", base.seconds, "s", 30)
    yield Figure("Its peak memory", base.peak_gb, "GB", 2)
    yield Figure(f"Ten times the photos: time ({large.seconds:.0f} s)", large.seconds / base.seconds, "×", 12)
    yield Figure(
        f"Ten times the photos: memory ({large.peak_gb:.1f} GB)", large.peak_gb / base.peak_gb, "×", 10
    )


def each_command(scratch: Path, scale: Scale, seed: int) -> Iterator[Figure]:
    yield Figure("`byway --help`", timed(lambda: run(BYWAY, "--help"))[0], "s", 0.2)
    for name, size in (("20,000 photos", Scale(20_000, 2_000, 8_000)), ("full scale", scale)):
        folder = Folder(scratch / name, size, seed)
        folder.import_afresh()
        spot = pl.read_json(
            io.StringIO(folder.byway("spots", "Kyoto", "--sort=popularity", "--format=json").out)
        )["spot_id"][0]
        yield Figure(f"`byway spots`, {name}", timed(lambda f=folder: f.byway("spots", "Kyoto"))[0], "s", 1)
        for label, words in {
            "spots CITY TOPIC": ("spots", "Kyoto", "maples"),
            "alternatives": ("alternatives", "Kyoto", spot),
            "spots --spot": ("spots", "Kyoto", "--spot", spot),
            "compare": ("compare", "Kyoto", "--before", "2015..2019", "--after", "2020..2024"),
            "flows": ("flows", "Kyoto"),
            "report": ("report", "Kyoto", "--out", folder.path / "report.html"),
            "users (the first time)": ("users", "Kyoto"),
            "users": ("users", "Kyoto"),
            "map --out": ("map", "Kyoto", "--out", folder.path / "map.html"),
            "status": ("status",),
            "evaluate": ("evaluate", "Kyoto", "--truth", folder.path / "truth.csv"),
            "curate": ("curate", "Kyoto", spot, "--name", "Renamed"),
            "forget": ("forget", pl.read_csv(folder.path / "truth.csv", infer_schema=False)["user_id"][0]),
        }.items():
            yield Figure(f"`byway {label}`, {name}", folder.byway(*words).seconds, "s")


def first_import(scratch: Path, photos: Path) -> Iterator[Figure]:
    """With empty caches, as after installing; then with full ones, into another empty store."""
    caches = {"NUMBA_CACHE_DIR": scratch / "numba", "XDG_CACHE_HOME": scratch / "cache"}
    for name, limit in (("First", 15), ("Later", 4)):
        seconds = run(BYWAY, "import", photos, BYWAY_DATA_DIR=scratch / name, **caches).seconds
        yield Figure(f"{name} import of `{photos.parent.name}`", seconds, "s", limit)
