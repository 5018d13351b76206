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
_LIMITS_S = dict.fromkeys(("users (the first time)", "map --out", "evaluate", "forget"), 3)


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

    def in_one_process() -> str:
        return run(sys.executable, Path(__file__).with_name("analyze_job.py"), scratch).out

    def as_commands() -> str:
        folder.import_afresh()
        folder.byway("spots", "Kyoto")
        return folder.byway("users", "Kyoto", "--format", "csv", "--limit", 0).out

    in_one_process()  # Fills the compiler's cache.
    peer = run(sys.executable, Path(__file__).with_name("peer_job.py"), scratch)
    for how, job, target in (
        ("one process through `analyze()`", in_one_process, 20),
        ("`import`, `spots`, `users`", as_commands, 10),
    ):
        byway_s, text = timed(job)
        agreement = _agreement(text, scratch / "peer_users.csv")
        yield Row(
            f"Whole job from files: {how}", byway_s, "a script of peers", peer.seconds, target, *agreement
        )


def _agreement(people: str, peers: Path) -> tuple[bool, str]:
    ids = {"user_id": pl.String}
    both = pl.read_csv(io.StringIO(people), schema_overrides=ids).join(
        pl.read_csv(peers, schema_overrides=ids), on="user_id"
    )
    social, temporal = (both.select(pl.corr(name, f"{name}_right")).item() for name in ("social", "temporal"))
    evidence = f"correlation of social scores {social:.3f}, of temporal scores {temporal:.3f}"
    return min(social, temporal) > 0.95, evidence


def growth(scratch: Path, scale: Scale, seed: int) -> Iterator[Figure]:
    for name, times, most_s, most_gb in (
        ("From files to settled spots", 1, 5.6, 1.2),
        ("Ten times the photos", 10, 50, 4.2),
    ):
        done = Folder(scratch / str(times), scale._replace(photos=times * scale.photos), seed).import_afresh()
        yield Figure(name, done.seconds, "s", most_s)
        yield Figure(f"{name}: peak memory", done.peak_gb, "GB", most_gb)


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
            "spots (after that)": ("spots", "Kyoto"),
        }.items():
            yield Figure(f"`byway {label}`, {name}", folder.byway(*words).seconds, "s", _LIMITS_S.get(label))


def first_import(scratch: Path, photos: Path) -> Iterator[Figure]:
    """With empty caches, as after installing; then with full ones, into another empty store."""
    caches = {"NUMBA_CACHE_DIR": scratch / "numba", "XDG_CACHE_HOME": scratch / "cache"}
    for name, limit in (("First", 15), ("Later", 4)):
        seconds = run(BYWAY, "import", photos, BYWAY_DATA_DIR=scratch / name, **caches).seconds
        yield Figure(f"{name} import of `{photos.parent.name}`", seconds, "s", limit)
