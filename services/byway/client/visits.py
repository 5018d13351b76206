"""Asking about visits: districts, change, flows, and the report."""

from typing import Unpack

import polars as pl

from byway.client.records import RecordCalls
from byway.formats.pages import Page
from byway.questions.options import AnswerOptions, DistrictOptions, FlowOptions
from byway.questions.spots import SpotQuestions
from byway.questions.visits import Comparison, Crowding, DistrictList, FlowList, Span, VisitQuestions
from byway.questions.waiting import Waiting
from byway.v1.spot_pb2_grpc import SpotServiceStub


class VisitCalls(RecordCalls):
    def districts(
        self, city: str, *, wait: Waiting = "auto", **options: Unpack[DistrictOptions]
    ) -> pl.DataFrame:
        """Each district's user-days by locals and visitors, its share of the visitors' days, and its gems."""
        return self.district_list(city, wait=wait, **options).districts

    def district_list(
        self, city: str, *, wait: Waiting = "auto", **options: Unpack[DistrictOptions]
    ) -> DistrictList:
        """`districts`, and the share that lies outside them."""
        return self._visits(city, wait).districts(options)

    def compare(
        self,
        city: str,
        before: Span,
        after: Span,
        *,
        limit: int = 0,
        wait: Waiting = "auto",
        **options: Unpack[AnswerOptions],
    ) -> pl.DataFrame:
        """Each place's and district's share of the visitors' days in two periods, such as "2008..2012"."""
        return self.comparison(city, before, after, limit=limit, wait=wait, **options).changes

    def comparison(
        self,
        city: str,
        before: Span,
        after: Span,
        *,
        limit: int = 0,
        wait: Waiting = "auto",
        **options: Unpack[AnswerOptions],
    ) -> Comparison:
        """`compare`, and whether crowding spread or tightened."""
        return self._visits(city, wait).compare(before, after, limit, options)

    def flows(
        self,
        city: str,
        spot: str | None = None,
        *,
        limit: int = 0,
        wait: Waiting = "auto",
        **options: Unpack[FlowOptions],
    ) -> pl.DataFrame:
        """Where people go next on an outing, from one `spot` or from any, with the gems on the way."""
        return self.flow_list(city, spot, limit=limit, wait=wait, **options).flows

    def flow_list(
        self,
        city: str,
        spot: str | None = None,
        *,
        limit: int = 0,
        wait: Waiting = "auto",
        **options: Unpack[FlowOptions],
    ) -> FlowList:
        """`flows`, and whether they are in order or only on the same day."""
        return self._visits(city, wait).flows(spot, limit, options)

    def crowding(self, city: str, *, wait: Waiting = "auto", **options: Unpack[AnswerOptions]) -> Crowding:
        """How the visitors' days divide among places, months and years."""
        return self._visits(city, wait).crowding(options)

    def report(
        self,
        city: str,
        *,
        before: Span | None = None,
        after: Span | None = None,
        lang: str | None = None,
        wait: Waiting = "auto",
    ) -> Page:
        """The page of `byway report`. Like that, it holds only a reader's figures."""
        from byway.geo.cities import slug
        from byway.geo.tracked import known_as
        from byway.report import make_report

        names = {each.id: each.name for each in self.cities("none", boundaries=False)}
        name = names.get(slug(city)) or names.get(known_as(city) or "", city)
        return make_report(
            SpotQuestions(self._stub(SpotServiceStub), city, self._waiting(wait)), name, before, after, lang
        )

    def _visits(self, city: str, wait: Waiting) -> VisitQuestions:
        return VisitQuestions(self._stub(SpotServiceStub), city, self._waiting(wait))
