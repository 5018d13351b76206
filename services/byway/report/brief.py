"""The answers that a report is written from. Each is asked for as a reader, whoever calls."""

from functools import cached_property
from typing import Any, cast

import polars as pl

from byway.errors import NotReady
from byway.formats.features import credits_of
from byway.formats.frames import frame_of
from byway.questions.spots import SpotQuestions
from byway.questions.visits import Comparison, DistrictList, FlowList, Span, VisitQuestions
from byway.v1.spot_pb2 import GetSpotResponse
from byway.v1.visits_pb2 import YearVisits

# As a share of the fullest year's days.
_SOLID_YEAR = 0.05


class Brief:
    def __init__(self, questions: SpotQuestions, city: str, lang: str | None) -> None:
        self.city = city
        self._options = cast(Any, {"lang": lang, "as_reader": True})
        self.spots, listed = questions.spot_list(None, 0, 0, self._options)
        self.evidence, self.credits = listed.evidence, set(credits_of(self.spots))
        # That answer has waited, and the others should be of the same moment.
        self._spots = questions._replace(wait="none")
        self._visits = VisitQuestions(*self._spots)
        visited, self.crowding = self._visits.crowding(self._options)
        self.visited = visited.join(self.spots.drop("name", "credit"), on="spot_id", maintain_order="left")

    @cached_property
    def years(self) -> pl.DataFrame:
        """The city's visitors by year, less the thin years at each end, which are mostly wrong dates."""
        years = frame_of(YearVisits, self.crowding.years)
        solid = pl.col("days") >= _SOLID_YEAR * pl.col("days").max()
        return years.filter(solid.cum_sum() > 0, solid.cum_sum(reverse=True) > 0)

    @cached_property
    def districts(self) -> DistrictList | None:
        try:
            found = self._visits.districts(self._options | {"outlines": True})
        except NotReady:
            return None
        self.credits.update(credits_of(found.districts))
        return found

    @cached_property
    def flows(self) -> FlowList:
        return self._visits.flows(None, 0, self._options | {"who": "visitors"})

    def compare(self, before: Span, after: Span) -> Comparison:
        return self._visits.compare(before, after, 0, self._options)

    def spot(self, spot_id: str) -> GetSpotResponse:
        return self._spots.spot(spot_id, self._options)

    def alternatives(self, spot_id: str, limit: int) -> pl.DataFrame:
        return self._spots.alternatives(spot_id, limit, self._options).spots
