"""SpotService's answers about one city's tables, wherever those come from. It needs no server."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from byway.core.model import CityTables
from byway.core.privacy.cells import cells_for_reader
from byway.core.privacy.filters import in_whole_years, rank_for_reader
from byway.core.privacy.floors import Floors
from byway.core.privacy.gate import Gate
from byway.core.privacy.reader_spots import ReaderSpots
from byway.core.privacy.watching import SteadyList
from byway.core.spots.clustering.levels import LEVEL_DISTANCES_M
from byway.core.spots.describing import LINK_FIELDS
from byway.core.spots.places.candidates import LINKS
from byway.core.spots.places.languages import in_language
from byway.core.spots.queries.alternatives import find_alternatives
from byway.core.spots.queries.cells import SIZES_M, grid_cells
from byway.core.spots.queries.finding import find_spot
from byway.core.spots.queries.query import Area, Query
from byway.core.spots.queries.ranking import Ranking, rank
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.scoring.obscurity import head_counts
from byway.core.spots.scoring.seasons import quieter_months
from byway.core.spots.text.suggestions import city_topics, starting_with, suggest_topics
from byway.core.spots.text.vocabulary import Vocabulary, load_vocabulary
from byway.errors import Denied
from byway.spot import messages
from byway.spot.requests import read_box, read_distance, read_language, read_limit, read_query
from byway.v1 import spot_pb2 as pb

_MOST_CELLS = 20_000
_RESCORING_INPUTS = (
    "spots",
    "summary",
    "details",
    "cells",
    "muted",
    "struck",
    "voices",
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
        limit, query = read_limit(request.limit, 50, request.offset), read_query(request)
        stored = self._stored(query.include_hidden)
        ranking = self._rank(stored, query)
        spots, asked = ranking.select(query, stored, self._words), query.scoring.selection
        lost = request.topic.strip() and ranking.spots.is_empty()
        return pb.ListSpotsResponse(
            spots=self.spots(
                spots.slice(request.offset, limit), request.lang, query.scoring.score == "contrast"
            ),
            total=spots.height,
            evidence=pb.Evidence(**ranking.evidence),
            matched_terms=[pb.Term(**term) for term in ranking.terms.to_dicts()],
            suggestions=suggest_topics(self._topics(), request.topic) if lost else [],
            level=query.scoring.level,
            level_distances_m=LEVEL_DISTANCES_M,
            city_bounds=pb.Bounds(**bounds) if (bounds := stored.bounds()) else None,
            note=messages.widening(asked, in_whole_years(asked)) if self.gate else "",
        )

    def listed(self, query: Query, language: str, watched: SteadyList) -> pl.DataFrame:
        """A whole list, as `messages` takes it. A reader's is what `watched` lets them see of it."""
        stored = self._stored(query.include_hidden)
        spots = self._rank(stored, query).select(query, stored, self._words)
        shown = self._shown(spots, language, query.scoring.score == "contrast")
        return watched.follow(shown, StoredSpots(self.tables, self.floors).all) if self.gate else shown

    def get_spot(self, request: pb.GetSpotRequest) -> pb.GetSpotResponse:
        stored = self._rankable()
        found = self._shown(stored.details(find_spot(stored, request.spot)), request.lang)
        spot = found.row(0, named=True)
        parents = self.spots(stored.spots.filter(pl.col("key") == spot["parent"]), request.lang)
        children = stored.spots.filter(pl.col("parent") == spot["key"]).sort(-pl.col("people"), "key")
        links = spot["links"] if spot["people"] >= self.floors.links else []
        years = zip(spot["years"], spot["year_people"], strict=True)
        return pb.GetSpotResponse(
            spot=messages.spot_messages(found)[0],
            month_people=spot["month_people"],
            years=[pb.YearCount(year=year, people=people) for year, people in years],
            last_active_year=spot["last_active_year"],
            parent=parents[0] if parents else None,
            children=self.spots(children, request.lang),
            photos=[pb.PhotoLink(**{name: link[name] for name in LINK_FIELDS}) for link in links],
            reason=messages.reason(spot, stored.baseline(spot["level"]), exact=not self.gate),
            **{name: spot[name] for name in ("terms", "parts", "outline", *LINKS)},
        )

    def list_alternatives(self, request: pb.ListAlternativesRequest) -> pb.ListAlternativesResponse:
        limit, reach_m = read_limit(request.limit, 10), read_distance(request.distance_m, 10_000)
        stored = self._rankable()
        found = find_spot(stored, request.spot)
        best = find_alternatives(stored, found, reach_m, self._words).head(limit)
        likenesses = best.select("similarity", "shared_terms").to_dicts()
        return pb.ListAlternativesResponse(
            spot=self.spots(found, request.lang)[0],
            alternatives=[
                pb.Alternative(spot=spot, **likeness)
                for spot, likeness in zip(self.spots(best, request.lang), likenesses, strict=True)
            ],
            quieter_months=quieter_months(stored.details(found)["month_people"][0].to_list()),
        )

    def list_cells(self, request: pb.ListCellsRequest) -> pb.ListCellsResponse:
        wanted_m = read_distance(request.size_m, 200)
        size_m = next((size for size in SIZES_M if size >= wanted_m), SIZES_M[-1])
        area = Area(read_box(request.bbox) if request.HasField("bbox") else None)
        stored = self._rankable()

        def build(_: object) -> pl.DataFrame:
            return (
                cells_for_reader(stored, size_m)
                if isinstance(stored, ReaderSpots)
                else grid_cells(stored, size_m)
            )

        cells = self.tables.cached(("cells", size_m, self.gate), _RESCORING_INPUTS, build)
        cells = area.keep(cells).head(_MOST_CELLS)
        return pb.ListCellsResponse(cells=[pb.Cell(**cell) for cell in cells.to_dicts()], size_m=size_m)

    def list_topics(self, request: pb.ListTopicsRequest) -> pb.ListTopicsResponse:
        topics = starting_with(self._topics(), request.prefix).head(read_limit(request.limit, 20))
        return pb.ListTopicsResponse(
            topics=[pb.Term(**term) for term in topics.select("text", "people").to_dicts()]
        )

    def spots(self, spots: pl.DataFrame, language: str = "", contrast: bool = False) -> list[pb.Spot]:
        return messages.spot_messages(self._shown(spots, language, contrast))

    @property
    def _words(self) -> Vocabulary:
        return load_vocabulary(self.vocabulary)

    def _shown(self, spots: pl.DataFrame, language: str, contrast: bool = False) -> pl.DataFrame:
        scores = pl.col("obscurity", "obscurity_low", "obscurity_high", "gem")
        if self.gate:
            scores = scores.round_sig_figs(2) if contrast else scores.round(2)
        shown = spots.with_columns(in_language(read_language(language)), *head_counts(), scores)
        return shown.drop(
            "scored", "local_share", "expected", "heard", "backing", "^(batch_.*|neighbourhood)$"
        )

    def _stored(self, with_hidden: bool = False) -> StoredSpots:
        if with_hidden and self.gate:
            raise Denied("Hidden spots are for the admin's own eyes. Use the admin token, or leave them out.")
        return (
            ReaderSpots(self.tables, self.gate)
            if self.gate
            else StoredSpots(self.tables, self.floors, with_hidden)
        )

    def _rankable(self) -> StoredSpots:
        stored = self._stored()
        stored.check_rankable()
        return stored

    def _rank(self, stored: StoredSpots, query: Query) -> Ranking:
        def build(_: object = None) -> Ranking:
            if isinstance(stored, ReaderSpots):
                return rank_for_reader(stored, query.scoring, self._words)
            return rank(stored, query.scoring, self._words)

        if query.scoring.stored:
            return build()
        return self.tables.cached((query.scoring, query.include_hidden, self.gate), _RESCORING_INPUTS, build)

    def _topics(self) -> pl.DataFrame:
        def build(_: object) -> pl.DataFrame:
            stored = self._stored()
            sights = stored.details(stored.at_level())
            return city_topics(sights, self._words)

        return self.tables.cached(("topics", self.gate), ["spots", "details"], build)
