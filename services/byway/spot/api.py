"""SpotService. It reads the store alone, so any replica answers for any city."""

import time
from collections.abc import Iterator
from typing import Any

import polars as pl

from byway.errors import Denied, NotReady
from byway.runtime.call import Call
from byway.runtime.frontier import from_token, latest, to_token
from byway.runtime.node import Node
from byway.runtime.reader import Reader, View
from byway.runtime.settling import MAIN, SLOW
from byway.spot import messages
from byway.spot.alternatives import find_alternatives
from byway.spot.catalog import Catalog
from byway.spot.decisions import exclusion_mark, spot_marks
from byway.spot.layer import SIZES_M, grid_cells
from byway.spot.levels import DEFAULT_LEVEL, LEVEL_DISTANCES_M
from byway.spot.privacy import Floors, as_shown, coarse_count
from byway.spot.query import Area, Query, read_box, read_distance, read_limit, read_query
from byway.spot.ranking import SLOW_METHODS, Ranking, rank
from byway.spot.seasons import quieter_months
from byway.spot.suggestions import city_topics, starting_with, suggest_topics
from byway.spot.survey import LINK_FIELDS
from byway.spot.vocabulary import Vocabulary, load_vocabulary
from byway.v1 import spot_pb2 as pb
from byway.v1.common_pb2 import Wait

_MOST_CELLS = 20_000
_EVENTS_A_MESSAGE = 1000
# A watcher rests for a multiple of its last look, so that costly watches leave time for other calls.
_WATCH_REST, _LONGEST_REST_S = 4, 10.0
_RESCORING_INPUTS = ("spots", "summary", "cells", "photos", "scores", "published")


class Api:
    def __init__(self, node: Node) -> None:
        self._node, self._reader, self._floors = node, Reader(node, "spot"), Floors.of(node.settings)

    @property
    def _vocabulary(self) -> Vocabulary:
        return load_vocabulary(self._node.settings.vocabulary)

    def list_spots(self, request: pb.ListSpotsRequest, call: Call) -> pb.ListSpotsResponse:
        limit, exact = read_limit(request.limit, 50, request.offset), _exact(request, call)
        query, view = self._open(request, call)
        catalog = Catalog(view, self._floors, query.include_hidden)
        ranking = self._rank(catalog, query)
        spots = ranking.select(query)
        evidence = ranking.evidence
        if not exact:
            evidence = evidence | {
                "likely_locals": coarse_count(evidence["likely_locals"], evidence["people"])
            }
        lost = request.topic.strip() and ranking.spots.is_empty()
        return pb.ListSpotsResponse(
            spots=_spots(spots.slice(request.offset, limit), exact, query.scoring.score == "contrast"),
            total=spots.height,
            evidence=pb.Evidence(**evidence),
            matched_terms=[pb.Term(**term) for term in ranking.terms.to_dicts()],
            suggestions=suggest_topics(self._topics(Catalog(view, self._floors)), request.topic)
            if lost
            else [],
            level=query.scoring.level,
            level_distances_m=LEVEL_DISTANCES_M,
            city_bounds=pb.Bounds(**bounds) if (bounds := catalog.bounds()) else None,
            freshness=view.freshness,
        )

    def get_spot(self, request: pb.GetSpotRequest, call: Call) -> pb.GetSpotResponse:
        exact = _exact(request, call)
        catalog = self._catalog(request, call)
        catalog.check_rankable()
        found = as_shown(catalog.details(catalog.find(request.spot)), exact=exact)
        spot = found.row(0, named=True)
        parents = _spots(catalog.spots.filter(pl.col("key") == spot["parent"]), exact)
        children = catalog.spots.filter(pl.col("parent") == spot["key"]).sort(-pl.col("people"), "key")
        links = spot["links"] if spot["people"] >= self._floors.links else []
        return pb.GetSpotResponse(
            spot=messages.spot_messages(found)[0],
            month_people=spot["month_people"],
            years=[
                pb.YearCount(year=y, people=n)
                for y, n in zip(spot["years"], spot["year_people"], strict=True)
            ],
            last_active_year=spot["last_active_year"],
            parent=parents[0] if parents else None,
            children=_spots(children, exact),
            photos=[pb.PhotoLink(**{name: link[name] for name in LINK_FIELDS}) for link in links],
            reason=messages.reason(spot, catalog.summary[f"baseline_{spot['level']}"]),
            terms=spot["terms"],
            freshness=catalog.view.freshness,
        )

    def list_alternatives(
        self, request: pb.ListAlternativesRequest, call: Call
    ) -> pb.ListAlternativesResponse:
        limit, reach_m = read_limit(request.limit, 10), read_distance(request.distance_m, 10_000)
        exact, catalog = _exact(request, call), self._catalog(request, call)
        catalog.check_rankable()
        found = catalog.details(catalog.find(request.spot))
        crowded = found.row(0, named=True)
        peers = catalog.details(catalog.spots.filter(pl.col("level") == crowded["level"]))
        best = find_alternatives(crowded, peers, reach_m, self._vocabulary).head(limit)
        return pb.ListAlternativesResponse(
            spot=_spots(found, exact)[0],
            alternatives=[
                pb.Alternative(spot=spot, **likeness)
                for spot, likeness in zip(
                    _spots(best, exact), best.select("similarity", "shared_terms").to_dicts(), strict=True
                )
            ],
            quieter_months=quieter_months(crowded["month_people"]),
            freshness=catalog.view.freshness,
        )

    def list_cells(self, request: pb.ListCellsRequest, call: Call) -> pb.ListCellsResponse:
        wanted_m = read_distance(request.size_m, 200)
        size_m = next((size for size in SIZES_M if size >= wanted_m), SIZES_M[-1])
        area = Area(read_box(request.bbox) if request.HasField("bbox") else None)
        catalog = self._catalog(request, call)
        catalog.check_rankable()
        cells = catalog.view.cached(
            ("layer", size_m), _RESCORING_INPUTS, lambda _: grid_cells(catalog, size_m)
        )
        cells = area.keep(cells).head(_MOST_CELLS)
        if not _exact(request, call):
            cells = cells.with_columns(pl.col("obscurity").round(1))
        return pb.ListCellsResponse(
            cells=[pb.Cell(**cell) for cell in cells.to_dicts()],
            size_m=size_m,
            freshness=catalog.view.freshness,
        )

    def list_topics(self, request: pb.ListTopicsRequest, call: Call) -> pb.ListTopicsResponse:
        limit, catalog = read_limit(request.limit, 20), self._catalog(request, call)
        topics = starting_with(self._topics(catalog), request.prefix).head(limit)
        return pb.ListTopicsResponse(
            topics=[pb.Term(**term) for term in topics.select("text", "people").to_dicts()],
            freshness=catalog.view.freshness,
        )

    def watch_spots(self, request: pb.WatchSpotsRequest, call: Call) -> Iterator[pb.WatchSpotsResponse]:
        """A message is made when the last has been taken, so a slow watcher skips versions."""
        query, view = self._open(request.query, call)

        def listed(view: View) -> pl.DataFrame:
            try:
                spots = self._rank(Catalog(view, self._floors, query.include_hidden), query).select(query)
            except NotReady:
                # A young city is worth watching: its spots appear once it can be ranked.
                return pl.DataFrame()
            return as_shown(
                spots, exact=_exact(request.query, call), contrast=query.scoring.score == "contrast"
            )

        held = listed(view)
        yield from _in_messages(messages.events(held, pb.SPOT_CHANGE_SNAPSHOT), view, first=True)
        for newer in self._reader.follow(call, view):
            began = time.monotonic()
            events, held = messages.events_between(held, listed(newer))
            rest_s = min(_WATCH_REST * (time.monotonic() - began), _LONGEST_REST_S)
            yield from _in_messages(events, newer, first=False)
            self._node.stopping.wait(rest_s)

    def curate(self, request: pb.CurateRequest, call: Call) -> pb.CurateResponse:
        view = self._reader.city(call, request.city, Wait(token="latest"))
        catalog = Catalog(view, self._floors, with_hidden=True)
        if request.HasField("exclude"):
            spot, marks = None, [exclusion_mark(request, view.city_id)]
        else:
            found = catalog.find(request.spot)
            spot, marks = _spots(found, exact=True)[0], spot_marks(request, catalog, found)
        ingest = self._node.peers["ingest"]
        receipts = [
            ingest.call("IngestService/SendMark", mark, call.deadline - time.monotonic()) for mark in marks
        ]
        return pb.CurateResponse(
            spot=spot, token=to_token(latest([from_token(each.token) for each in receipts]))
        )

    def _catalog(self, request: Any, call: Call) -> Catalog:
        return Catalog(self._reader.city(call, request.city, request.wait), self._floors)

    def _open(self, request: pb.ListSpotsRequest, call: Call) -> tuple[Query, View]:
        query = read_query(request)
        if query.include_hidden and not _exact(request, call):
            raise Denied("Hidden spots are for the admin's own eyes. Use the admin token, or leave them out.")
        lane = SLOW if query.scoring.method in SLOW_METHODS else MAIN
        return query, self._reader.city(call, request.city, request.wait, lane)

    def _rank(self, catalog: Catalog, query: Query) -> Ranking:
        def build(_: object = None) -> Ranking:
            return rank(catalog, query.scoring, self._node.settings.vocabulary)

        if query.scoring.stored:
            return build()
        return catalog.view.cached((query.scoring, query.include_hidden), _RESCORING_INPUTS, build)

    def _topics(self, catalog: Catalog) -> pl.DataFrame:
        def build(_: object) -> pl.DataFrame:
            return city_topics(
                catalog.details(catalog.spots.filter(pl.col("level") == DEFAULT_LEVEL)), self._vocabulary
            )

        return catalog.view.cached("topics", ["spots", "details"], build)


def _exact(request: Any, call: Call) -> bool:
    return call.admin and not request.as_reader


def _spots(spots: pl.DataFrame, exact: bool, contrast: bool = False) -> list[pb.Spot]:
    return messages.spot_messages(as_shown(spots, exact=exact, contrast=contrast)) if spots.height else []


def _in_messages(events: list[pb.SpotEvent], view: View, first: bool) -> Iterator[pb.WatchSpotsResponse]:
    for start in range(0, max(len(events), first), _EVENTS_A_MESSAGE):
        part = events[start : start + _EVENTS_A_MESSAGE]
        yield pb.WatchSpotsResponse(events=part, first=first and not start, freshness=view.freshness)
