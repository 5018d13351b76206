"""`byway simulate`: writes a simulated Kyoto as files."""

from pathlib import Path
from typing import Annotated

import typer

from byway.cli.common import notice, working
from byway.errors import InvalidInput

# Marks a folder whose files may be replaced, since real data goes by the same names.
_MARK = ".simulated"


def simulate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the CSV files in.")],
    photos: Annotated[int, typer.Option(metavar="N", help="How many photos.")] = 30_000,
    people: Annotated[
        int, typer.Option(metavar="N", help="How many people, with or without photos.")
    ] = 5_000,
    friendships: Annotated[int, typer.Option(metavar="N", help="How many friendships.")] = 20_000,
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same files.")] = 0,
) -> None:
    """Write a simulated Kyoto: photos, profiles, friendships, and the truth to score against."""
    from byway.sources.simulator import simulation

    try:
        taken = [name for name in simulation.FILES if (out / name).exists()]
        if taken and not (out / _MARK).exists():
            raise InvalidInput(f"{out} holds a {taken[0]} that may be real data. Choose another --out.")
        with working(f"Simulating {photos:,} photos"):
            simulated = simulation.simulate(photos, people, friendships, seed)
            out.mkdir(parents=True, exist_ok=True)
            (out / _MARK).touch()
            simulated.write(out)
    except OSError as error:
        raise InvalidInput(
            f"Cannot write to {out}: {error.strerror or error}. Choose another --out."
        ) from None
    notice(
        f"Wrote {photos:,} simulated photos by {len(simulated.truth):,} of {people:,} people, and "
        f"{friendships:,} friendships, in {out}. Next: byway import {out} --source sim"
    )
