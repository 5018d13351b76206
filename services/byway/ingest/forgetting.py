"""Works out whom a request to forget means, what is stored about them, and the commands that erase it."""

import numpy as np
import polars as pl

from byway.core.arrays.keys import person_keys
from byway.core.arrays.table import Keys
from byway.errors import InvalidInput
from byway.ingest.barring import EVERY_SOURCE, seal
from byway.ingest.contents import ArchiveContents
from byway.v1 import ingest_pb2 as pb
from byway.v1.events_pb2 import Command


def plan(contents: ArchiveContents, request: pb.ForgetRequest) -> tuple[Command, pb.ForgetResponse]:
    """The command to give, and the response but for its token. Raises to refuse the request."""
    if not (user_id := request.user_id.strip()):
        raise InvalidInput("Name the person to forget.")
    if request.source and request.all_sources:
        raise InvalidInput("Give --source or --all-sources, not both.")

    def key(source: str) -> Keys:
        return person_keys(source, pl.Series([user_id]))

    def sealed(*sources: str) -> Keys:
        return seal(contents.reader.node.secret, np.concatenate([key(source) for source in sources]))

    asked = request.source or EVERY_SOURCE
    earlier = [request.source] if request.source else contents.sources(emptied=True)
    repeated = bool(contents.barred().has(sealed(EVERY_SOURCE, *earlier)).any())
    # A source goes with its last person, and forgetting them must still be safe to repeat.
    if request.source and not (repeated and request.source in contents.sources(emptied=True)):
        contents.require_source(request.source)

    held = {source: contents.counts_of(source, int(key(source)[0])) for source in contents.sources()}
    found = [source for source, counts in held.items() if any(counts.values())]
    meant = [source for source in found if request.source in ("", source)]
    if len(meant) > 1 and not request.all_sources:
        raise InvalidInput(
            f"The id {user_id!r} is in several sources, and may be another person in each: "
            f"{', '.join(meant)}. Nothing was erased. Name one with --source NAME, or erase it from all with "
            "--all-sources."
        )
    return Command(forget_sealed=np.unique(sealed(asked, *meant)).tolist()), pb.ForgetResponse(
        erased=[pb.Source(name=source, **held[source]) for source in meant],
        spared=[source for source in found if source not in meant],
        repeated=repeated,
    )
