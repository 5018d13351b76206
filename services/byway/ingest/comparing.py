"""Finds the sources that already hold the people of some photos."""

from collections.abc import Iterator

import polars as pl

from byway.core.records.fields import DEFAULT_SOURCE, SCHEMAS, conform
from byway.core.records.overlap import COMPARED, Overlap, across_sources, sample, shots, within_source
from byway.core.records.validation import tidy
from byway.errors import InvalidInput
from byway.ingest.contents import ArchiveContents
from byway.rpc.columns import from_columns
from byway.v1 import ingest_pb2 as pb


def find_overlaps(contents: ArchiveContents, request: pb.FindOverlapsRequest) -> pb.FindOverlapsResponse:
    own, sources = request.source or DEFAULT_SOURCE, contents.sources(["photos"])
    if request.stored and request.columns:
        raise InvalidInput("Give `columns` or `stored`, not both.")
    if request.stored:
        contents.require_source(own)
        batches = contents.records(own, "photos", *COMPARED)
    else:
        batches = iter([tidy("photos", conform("photos", from_columns(request.columns, SCHEMAS["photos"])))])
    compared = [name for name in sources if name != own or (request.own_source and not request.stored)]
    new = sample(batches) if compared else None
    found = () if new is None else _overlaps(contents, new, own, compared)
    return pb.FindOverlapsResponse(
        overlaps=[pb.Overlap(**each._asdict()) for each in sorted(found, key=lambda each: -each.people)],
        compared=compared,
        freshness=contents.freshness,
    )


def _overlaps(
    contents: ArchiveContents, new: pl.DataFrame, own: str, sources: list[str]
) -> Iterator[Overlap]:
    for source in sources:
        if parts := [shots(rows) for rows in contents.records(source, "photos", *COMPARED) if rows.height]:
            compare = within_source if source == own else across_sources
            if found := compare(new, source, pl.concat(parts)):
                yield found
