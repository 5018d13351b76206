"""Faults under load, on seven processes, three brokers and three MongoDB members: `make chaos`."""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from byway import Client
from byway.errors import Lagging, NotFound, Unavailable
from byway.geo.cities import circle
from byway.sources.simulator import simulate
from tests.system.answers import answers, assert_same, fresh_answers
from tests.system.faults import FAILOVERS, FAULTS, SESSION_S, deployment
from tests.system.histories import KYOTO, Current, play, random_history, with_commands

# Its photos never change, so that a curator's word means the same spot in a run with no faults.
CURATED = circle("Stillwater", KYOTO.lat, KYOTO.lon + 2, 14)
_CURATION = ("curate", "exclude")
# About how long each takes.
_FAULT_S, _FAILOVER_S = 4, 15


class Outcome(NamedTuple):
    acknowledged: int  # photo records, edits and deletions included
    commands: Counter
    lost: int
    duplicated: int
    brought_back: int  # photos of forgotten people
    difference: str  # from the answers of a run with no faults, or a problem in `byway status`

    @property
    def harm(self):
        return self[2:]


def run(deployed, faults, seed, folder, report=lambda line: None, largest_batch=50):
    """Sends a random history, a share of it during each fault, and compares the end with a calm run."""
    client, chance, opening = deployed.client, random.Random(seed), _curated_city(seed)
    deployed.chance = chance
    places = play(opening, client).spots(CURATED.id, sort="popularity", limit=12)
    curation = _curation(chance, places, len(faults) // 2)
    history = random_history(seed, photos=250 * len(faults), largest_batch=largest_batch)
    steps = with_commands(chance, history, len(faults) // 3, curation)
    with ThreadPoolExecutor(1) as sender:
        for number, fault in enumerate(faults):
            share = steps[len(steps) * number // len(faults) : len(steps) * (number + 1) // len(faults)]
            over = threading.Event()
            began, sending = time.monotonic(), sender.submit(_send, client, share, fault, over)
            time.sleep(chance.uniform(0.1, 0.8))
            deployed.suffer(fault)
            # A worker that has just started gets its shards only when the old one's session has run out.
            wait([sending], 2 * SESSION_S)
            over.set()
            sending.result()
            persist(client.wait)
            report(f"{number + 1}. {fault}: caught up after {time.monotonic() - began:.1f} s")

    writes = opening + [step for step in steps if step[0] not in _CURATION]
    found, current = persist(partial(answers, client)), play(writes, Current())
    surplus = pl.concat(
        _surplus(found[f"{city.id} users"], current, city) for city in current.cities.values()
    )
    forgotten = pl.Series([person in current.forgotten for person in surplus["source", "user_id"].rows()])
    others = surplus.filter(~forgotten)["photos"]
    with Client(data_dir=folder / "calm") as calm:
        expected = fresh_answers(writes) | answers(play(opening + curation, calm), cities=[CURATED.id])
    return Outcome(
        acknowledged=sum(step[2].height for step in writes if step[:2] == ("send", "photos")),
        commands=Counter(step[0] for step in steps if step[0] != "send"),
        lost=-others.clip(upper_bound=0).sum(),
        duplicated=others.clip(0).sum(),
        brought_back=surplus.filter(forgotten)["photos"].sum(),
        difference=_difference(found, expected) or _problem(client),
    )


def _curated_city(seed):
    simulated = simulate(2500, 150, 0, seed)
    moved = {kind: getattr(simulated, kind).with_columns(pl.col("lon") + 2) for kind in ("places", "photos")}
    return [("add_city", CURATED), *(("send", kind, frame, "still") for kind, frame in moved.items())]


def _curation(chance, places, count):
    """Names, hides and shows some places, and excludes or lets in the ground around the others."""
    steps, rows = [], places.filter(pl.col("name").is_unique()).to_dicts()
    for number in range(count):
        marked, around = chance.choice(rows[:-2]), chance.choice(rows[-2:])
        ways = [
            ("curate", CURATED.id, marked["spot_id"], {"name": f"Name {number}"}),
            ("curate", CURATED.id, marked["spot_id"], {"hidden": chance.random() < 0.6}),
            ("exclude", CURATED.id, around["lat"], around["lon"], chance.choice([0, 30, 60])),
        ]
        steps.append(chance.choice(ways))
    return steps


def _send(client, steps, fault, over):
    # The writes are spread over the fault, so that some meet its start and some its end.
    pause_s = (_FAILOVER_S if fault.split()[0] in FAILOVERS else _FAULT_S) / max(len(steps), 1)
    for step in steps:
        persist(partial(play, [step], client))
        over.wait(pause_s)


def persist(action):
    """Repeats a call as a careful caller would: until it is acknowledged."""
    until, repeated = time.monotonic() + 180, False
    while True:
        try:
            return action()
        except NotFound:
            if repeated:
                return None  # A removal took effect, and only its answer was lost.
            raise
        except Unavailable, Lagging:
            if time.monotonic() > until:
                raise
            repeated = True
            time.sleep(0.2)


def _surplus(users, current, city):
    """For each person, the photos that Byway counts in the city less those that the history leaves there."""
    counts = [users.select("source", "user_id", "photos")]
    for source in {source for source, *_ in current.records}:
        photos = current.frame("photos", source)
        inside = photos.filter(city.contains(photos["lat"].to_numpy(), photos["lon"].to_numpy()))
        counts.append(inside.select(pl.lit(source).alias("source"), "user_id", photos=pl.lit(-1, pl.Int64)))
    return pl.concat(counts).group_by("source", "user_id").sum()


def _difference(found, expected):
    try:
        assert_same(found, expected)
    except AssertionError as error:
        return str(error) or "The cities differ."
    return ""


def _problem(client):
    return next((each.problem for each in client.status() if each.problem), "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--one-node", action="store_true", help="one broker and one MongoDB member")
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    chance, targets = random.Random(options.seed), FAULTS if options.one_node else FAULTS | FAILOVERS
    faults = [
        f"{kind} {chance.choice(targets[kind])}" for kind in chance.choices(list(targets), k=options.faults)
    ]
    with (
        tempfile.TemporaryDirectory() as scratch,
        deployment(Path(scratch), () if options.one_node else FAULTS["crash"]) as deployed,
    ):
        outcome = run(deployed, faults, options.seed, Path(scratch), partial(print, flush=True))
    print("Commands:", ", ".join(f"{count} {name}" for name, count in outcome.commands.most_common()))
    print(
        f"Acknowledged {outcome.acknowledged:,}, lost {outcome.lost:,}, duplicated {outcome.duplicated:,}, "
        f"brought back {outcome.brought_back:,}."
    )
    print(outcome.difference or "Every answer equals that of a run with no faults.")
    sys.exit(any(outcome.harm))


if __name__ == "__main__":
    main()
