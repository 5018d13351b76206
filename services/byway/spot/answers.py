"""SpotService's answers about one city's tables, wherever those come from. It needs no server."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
from cachetools import LRUCache

from byway.core.model import CityTables
from byway.core.privacy.cells import cells_for_reader
from byway.core.privacy.counting import ReaderCounting
from byway.core.privacy.filters import in_whole_years, rank_for_reader, ranked_together
from byway.core.privacy.floors import Floors
from byway.core.privacy.gate import Gate
from byway.core.privacy.reader_spots import ReaderSpots
from byway.core.privacy.watching import with_untold
from byway.core.spots.backdrop.backdrop import Backdrop
from byway.core.spots.clustering.levels import LEVEL_DISTANCES_M
from byway.core.spots.describing import LINK_FIELDS
from byway.core.spots.places.candidates import LINKS
from byway.core.spots.places.languages import in_language
from byway.core.spots.queries.alternatives import find_alternatives
from byway.core.spots.queries.cells import SIZES_M, grid_cells
from byway.core.spots.queries.finding import find_spot
from byway.core.spots.queries.names import with_name_from
from byway.core.spots.queries.query import Area, Query, Scoring, Selection
from byway.core.spots.queries.ranking import Ranking, rank
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.scoring.obscurity import head_counts
from byway.core.spots.text.suggestions import city_topics, starting_with, suggest_topics
from byway.core.spots.text.vocabulary import Vocabulary, load_vocabulary
from byway.core.visits.city_visits import open_visits
from byway.core.visits.counting import Counting
from byway.core.visits.periods import Period
from byway.core.visits.timeline import Timeline, spot_timelines
from byway.errors import Denied, NotFound, NotReady
from byway.spot import messages
from byway.spot.requests import (
    read_also,
    read_box,
    read_distance,
    read_language,
    read_limit,
    read_page,
    read_query,
    read_scoring,
)
from byway.v1 import spot_pb2 as pb

_MOST_CELLS, _MOST_NAMES = 20_000, 3
_RECENT_TIMELINES = 1024
_RESCORING_INPUTS = (
    "spots",
    "summary",
    "details",
    "cells",
    "muted",
    "struck",
    "voices",
    "districts",
    "photos",
    "scores",
    "published",
)


@dataclass(frozen=True)
class SpotAnswers:
    """Every figure passes the `gate`. With none, they are exact, for the admin's own eyes.

    No answer has its `freshness` set.
    """

    tables: CityTables
    floors: Floors
    vocabulary: Path | None
    gate: Gate | None

    def list_spots(self, request: pb.ListSpotsRequest) -> pb.ListSpotsResponse:
        limit, query = read_page(request.limit, 50, request.offset), read_query(request)
        read_language(request.lang)
        stored = self._stored(query.include_hidden)
        ranking = self._rank(stored, query.scoring)
        spots, asked = ranking.select(query, stored, self._words), query.scoring.selection
        lost = request.topic.strip() and ranking.spots.is_empty()
        return pb.ListSpotsResponse(
            spots=self.spots(
                spots.slice(request.offset, limit), request.lang, query.scoring.score == "contrast"
            ),
            total=spots.height,
            evidence=pb.Evidence(**ranking.evidence),
            matched_terms=[pb.Term(**term) for term in ranking.terms.to_dicts()],
            suggestions=self._suggestions(request.topic, request.lang) if lost else [],
            level=query.scoring.level,
            level_distances_m=LEVEL_DISTANCES_M,
            city_bounds=pb.Bounds(**bounds) if (bounds := stored.bounds()) else None,
            note=messages.widening(asked, in_whole_years(asked)) if self.gate else "",
        )

    def listed(self, query: Query, language: str) -> pl.DataFrame:
        """A whole list, as an `Edition` takes it."""
        stored = self._stored(query.include_hidden)
        spots = self._rank(stored, query.scoring).select(query, stored, self._words)
        shown = self._shown(spots, language, query.scoring.score == "contrast")
        return with_untold(shown, StoredSpots(self.tables, self.floors).all) if self.gate else shown

    def get_spot(self, request: pb.GetSpotRequest) -> pb.GetSpotResponse:
        stored, scoring, also = self.rankable(), read_scoring(request), read_also(request.also)
        found = find_spot(stored, request.spot)
        scoring, key = replace(scoring, level=found["level"][0]), found["key"][0]
        ranking = self._rank(stored, scoring)
        keys = pl.DataFrame({"key": list(dict.fromkeys([key, *also]))}, {"key": pl.UInt64})
        scored = ranking.spots.join(keys, on="key", maintain_order="right")
        if key not in scored["key"].to_list():
            raise NotFound(f"Too few people at {found['name'][0]} pass the filter to show. Try a wider one.")
        response, *others = self._in_full(stored, scored, scoring, ranking.baseline, request.lang)
        response.also.extend(others)
        return response

    def list_alternatives(self, request: pb.ListAlternativesRequest) -> pb.ListAlternativesResponse:
        limit, reach_m = read_limit(request.limit, 10), read_distance(request.distance_m, 10_000)
        stored = self.rankable()
        found = find_spot(stored, request.spot)
        best = find_alternatives(stored, found, reach_m, self._words).head(limit)
        likenesses = best.select("similarity", "shared_terms").to_dicts()
        return pb.ListAlternativesResponse(
            spot=self.spots(found, request.lang)[0],
            alternatives=[
                pb.Alternative(spot=spot, **likeness)
                for spot, likeness in zip(self.spots(best, request.lang), likenesses, strict=True)
            ],
            quieter_months=self._whole_timelines(stored, found, Selection())[0].quieter_months,
        )

    def list_cells(self, request: pb.ListCellsRequest) -> pb.ListCellsResponse:
        wanted_m = read_distance(request.size_m, 200)
        size_m = next((size for size in SIZES_M if size >= wanted_m), SIZES_M[-1])
        area = Area(read_box(request.bbox) if request.HasField("bbox") else None)
        stored = self.rankable()

        def build() -> pl.DataFrame:
            return (
                cells_for_reader(stored, size_m)
                if isinstance(stored, ReaderSpots)
                else grid_cells(stored, size_m)
            )

        cells = self.kept(("cells", size_m), build)
        cells = area.keep(cells).head(_MOST_CELLS)
        return pb.ListCellsResponse(cells=[pb.Cell(**cell) for cell in cells.to_dicts()], size_m=size_m)

    def list_ground(self, request: pb.ListGroundRequest) -> pb.ListGroundResponse:
        box = read_box(request.bbox) if request.HasField("bbox") else None
        scale_m = read_distance(request.scale_m, 0)
        try:
            self.rankable()
        except NotReady:
            return pb.ListGroundResponse()
        layers, credit = Backdrop.of(self.tables, self._words).draw(box, scale_m)
        return pb.ListGroundResponse(
            layers=[pb.GroundLayer(name=name, geometry=text) for name, text in layers.items()], credit=credit
        )

    def list_topics(self, request: pb.ListTopicsRequest) -> pb.ListTopicsResponse:
        limit, stored = read_limit(request.limit, 20), self._stored()
        topics = starting_with(self._topics(), request.prefix).head(limit)
        return pb.ListTopicsResponse(
            topics=[pb.Term(**term) for term in topics.select("text", "people").to_dicts()],
            names=self._names_from(request.prefix, request.lang)[:limit],
            kinds=stored.at_level()["kind"].drop_nulls().unique().sort(),
        )

    def spots(self, spots: pl.DataFrame, language: str = "", contrast: bool = False) -> list[pb.Spot]:
        return messages.spot_messages(self._shown(spots, language, contrast)) if spots.height else []

    def rankable(self) -> StoredSpots:
        stored = self._stored()
        stored.check_rankable()
        return stored

    @property
    def counting(self) -> Counting:
        return ReaderCounting(self.floors, self.gate) if self.gate else Counting(self.floors)

    def kept[Value](self, key: Hashable, build: Callable[[], Value]) -> Value:
        """A value that is worked out from photos, and stands until they or the results change."""
        return self.tables.cached((key, self.gate), _RESCORING_INPUTS, lambda _: build())

    @property
    def _words(self) -> Vocabulary:
        return load_vocabulary(self.vocabulary)

    def _shown(self, spots: pl.DataFrame, language: str, contrast: bool = False) -> pl.DataFrame:
        scores = pl.col("obscurity", "obscurity_low", "obscurity_high", "gem")
        if self.gate:
            scores = scores.round_sig_figs(2) if contrast else scores.round(2)
        heads = head_counts(filtered="matching_people" in spots)
        shown = spots.with_columns(in_language(read_language(language)), *heads, scores)
        return shown.drop(
            "scored",
            "local_share",
            "expected",
            "heard",
            "backing",
            "^(batch_.*|neighbourhood|matching_share)$",
        )

    def _stored(self, with_hidden: bool = False) -> StoredSpots:
        if with_hidden and self.gate:
            raise Denied("Hidden spots are for the admin's own eyes. Use the admin token, or leave them out.")
        return (
            ReaderSpots(self.tables, self.gate)
            if self.gate
            else StoredSpots(self.tables, self.floors, with_hidden)
        )

    def _rank(self, stored: StoredSpots, scoring: Scoring) -> Ranking:
        if scoring.stored:
            return rank(stored, scoring, self._words)
        if not isinstance(stored, ReaderSpots):
            return self.kept((scoring, stored.with_hidden), lambda: rank(stored, scoring, self._words))
        # Periods that widen to the same years share one ranking.
        widened = replace(scoring, selection=in_whole_years(scoring.selection))
        together = ranked_together(widened)
        rankings = self.kept(together, lambda: rank_for_reader(stored, together, self._words))
        return rankings[together.index(widened)]

    def _in_full(
        self, stored: StoredSpots, scored: pl.DataFrame, scoring: Scoring, baseline: float, language: str
    ) -> Iterator[pb.GetSpotResponse]:
        shown = self._shown(stored.details(scored), language, scoring.score == "contrast")
        timelines, note = self._timelines(stored, scored, scoring.selection)
        above, within = (
            pl.col("key").is_in(scored["parent"].implode()),
            pl.col("parent").is_in(scored["key"].implode()),
        )
        related = self.spots(stored.spots.filter(above | within).sort(-pl.col("people"), "key"), language)
        by_id, by_parent = {each.spot_id: each for each in related}, defaultdict[str, list[pb.Spot]](list)
        for each in related:
            by_parent[each.parent_id].append(each)
        for spot, row, timeline in zip(
            messages.spot_messages(shown), shown.to_dicts(), timelines, strict=True
        ):
            links = row["links"] if row["people"] >= self.floors.links else []
            yield pb.GetSpotResponse(
                spot=spot,
                **vars(timeline),
                note=note,
                last_active_year=max(
                    [row["last_active_year"], *(int(each["year"]) for each in timeline.years)]
                ),
                parent=by_id.get(spot.parent_id),
                children=by_parent[spot.spot_id],
                photos=[pb.PhotoLink(**{name: link[name] for name in LINK_FIELDS}) for link in links],
                reason=messages.reason(row, baseline, exact=not self.gate),
                **{name: row[name] for name in ("terms", "parts", "outline", *LINKS)},
            )

    def _timelines(
        self, stored: StoredSpots, found: pl.DataFrame, selection: Selection | None
    ) -> tuple[list[Timeline], str]:
        """When the people of each spot `found` come, and a note on what a reader does not get."""
        if not (selection and self.gate):
            return self._whole_timelines(stored, found, selection or Selection()), ""
        # Crossed with a word or a period, a reader's months and hours would differ by single people.
        note = "Under a filter, a reader gets no figures by month, weekday or hour."
        note = f"{messages.widening(selection, in_whole_years(selection))} {note}".strip()
        if selection.topic or selection.month:
            return [Timeline()] * found.height, note
        period = Period(selection.since, selection.until)
        return [
            Timeline([each for each in whole.years if period.reaches(int(each["year"]))])
            for whole in self._whole_timelines(stored, found, Selection())
        ], note

    def _whole_timelines(
        self, stored: StoredSpots, found: pl.DataFrame, selection: Selection
    ) -> list[Timeline]:
        keys = [(key, selection) for key in found["key"]]
        with open_visits(stored, self.counting) as city:
            # A spot's panel and its alternatives are asked for together, and both have its times.
            recent = self.kept("timelines", lambda: LRUCache[Hashable, Timeline](_RECENT_TIMELINES))
            if not all(key in recent for key in keys):
                recent.update(zip(keys, spot_timelines(city, found, selection, self._words), strict=True))
            return [recent[key] for key in keys]

    def _names_from(self, prefix: str, language: str) -> list[str]:
        names = with_name_from(self._stored(), prefix).select(in_language(read_language(language)))
        return names["name"].unique(maintain_order=True).to_list()

    def _suggestions(self, topic: str, language: str) -> list[str]:
        offers = [*self._names_from(topic, language)[:_MOST_NAMES], *suggest_topics(self._topics(), topic)]
        spelt = {topic.strip().lower(): ""}
        for offer in offers:
            spelt.setdefault(offer.lower(), offer)
        return list(filter(None, spelt.values()))

    def _topics(self) -> pl.DataFrame:
        def build(_: object) -> pl.DataFrame:
            stored = self._stored()
            sights = stored.details(stored.at_level())
            return city_topics(sights, self._words)

        return self.tables.cached(("topics", self.gate), ["spots", "details"], build)
