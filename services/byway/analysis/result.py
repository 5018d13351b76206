"""What `analyze()` returns: the client's questions, answered from records in memory."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

import polars as pl

from byway.analysis.inputs import Input, Inputs
from byway.analysis.local_spots import LocalSpots
from byway.analysis.own_authority import OwnAuthority, OwnAuthorityBatch
from byway.core.authority.methods import METHODS, read_method
from byway.core.authority.people import people_table
from byway.core.batch import Batch, BatchTables
from byway.core.records.fields import SCHEMAS
from byway.core.spots.queries.photo_spots import photo_spots
from byway.core.spots.queries.stored import StoredSpots
from byway.ensemble.answers import describe_user
from byway.errors import InvalidInput, NotFound
from byway.formats.pages import Page
from byway.geo.cities import City, slug
from byway.geo.tracked import known_as
from byway.questions.options import (
    AlternativeOptions,
    AnswerOptions,
    CellOptions,
    DistrictOptions,
    FlowOptions,
    SpotFilters,
    SpotOptions,
)
from byway.questions.spots import Alternatives, SpotList, SpotQuestions
from byway.questions.visits import Comparison, Crowding, DistrictList, FlowList, Span, VisitQuestions
from byway.settings import Settings
from byway.sources.keywords import speaking_python
from byway.sources.truth import read_spot_truth, read_truth
from byway.v1 import common_pb2
from byway.v1.ensemble_pb2 import GetUserResponse
from byway.v1.graph_pb2 import Community
from byway.v1.ingest_pb2 import ListCitiesResponse
from byway.v1.location_pb2 import Region
from byway.v1.spot_pb2 import GetSpotResponse

if TYPE_CHECKING:
    from byway.questions.evaluation import Evaluation

CityName = City | str | None
_PHOTO_COLUMNS = (
    *("source", "input", "row", "replaced"),
    *("user_id", "photo_id", "taken_at", "clock", "lat", "lon"),
    *("spot_id", "name"),
)


class Analysis:
    """The results of `analyze()`. Each is computed when it is first asked for, and then kept.

    Its methods are those of `Client`, with `city` as a keyword that defaults to the attribute `city`.
    `summary`, which is also how it prints, says what was read.
    """

    def __init__(
        self, inputs: Inputs, cities: list[City], own: OwnAuthority | None, settings: Settings, summary: str
    ) -> None:
        self.city, self.summary = cities[0], summary
        self._inputs, self._cities, self._own, self._settings = inputs, cities, own, settings
        self.batch = Batch(inputs.records, cities, settings.floors, settings.vocabulary)
        self._spots = LocalSpots(
            OwnAuthorityBatch(self.batch, inputs, own) if own else self.batch, self.batch
        )

    def __repr__(self) -> str:
        return self.summary

    def spots(
        self,
        topic: str | None = None,
        *,
        city: CityName = None,
        limit: int = 0,
        offset: int = 0,
        **filters: Unpack[SpotFilters],
    ) -> pl.DataFrame:
        """The spots, best first, with a column for each field of `Spot`. A `limit` of 0 is all."""
        return self._about(city).spot_list(topic, limit, offset, filters).spots

    def spot_list(
        self,
        topic: str | None = None,
        *,
        city: CityName = None,
        limit: int = 0,
        offset: int = 0,
        **filters: Unpack[SpotFilters],
    ) -> SpotList:
        """`spots`, and what the list rests on."""
        return self._about(city).spot_list(topic, limit, offset, filters)

    def spot(self, spot: str, *, city: CityName = None, **options: Unpack[SpotOptions]) -> GetSpotResponse:
        """One spot in full, by id or name."""
        return self._about(city).spot(spot, options)

    def alternatives(
        self, spot: str, *, city: CityName = None, limit: int = 10, **options: Unpack[AlternativeOptions]
    ) -> Alternatives:
        """Quieter places like a crowded one, and its own quieter months."""
        return self._about(city).alternatives(spot, limit, options)

    def cells(self, *, city: CityName = None, **options: Unpack[CellOptions]) -> pl.DataFrame:
        """The locals-and-visitors layer: `lat`, `lon`, `people`, `obscurity` and `size_m`."""
        return self._about(city).cells(options)

    def topics(
        self, prefix: str = "", *, city: CityName = None, limit: int = 20, as_reader: bool = False
    ) -> pl.DataFrame:
        """The `text` and `people` of the city's topics."""
        return self._about(city).topics(prefix, limit, as_reader)

    def districts(self, *, city: CityName = None, **options: Unpack[DistrictOptions]) -> pl.DataFrame:
        """Each district's user-days by locals and visitors, its share of the visitors' days, and its gems."""
        return self.district_list(city=city, **options).districts

    def district_list(self, *, city: CityName = None, **options: Unpack[DistrictOptions]) -> DistrictList:
        """`districts`, and the share that lies outside them."""
        return self._visits(city).districts(options)

    def compare(
        self,
        before: Span,
        after: Span,
        *,
        city: CityName = None,
        limit: int = 0,
        **options: Unpack[AnswerOptions],
    ) -> pl.DataFrame:
        """Each place's and district's share of the visitors' days in two periods, such as "2008..2012"."""
        return self.comparison(before, after, city=city, limit=limit, **options).changes

    def comparison(
        self,
        before: Span,
        after: Span,
        *,
        city: CityName = None,
        limit: int = 0,
        **options: Unpack[AnswerOptions],
    ) -> Comparison:
        """`compare`, and whether crowding spread or tightened."""
        return self._visits(city).compare(before, after, limit, options)

    def flows(
        self,
        spot: str | None = None,
        *,
        city: CityName = None,
        limit: int = 0,
        **options: Unpack[FlowOptions],
    ) -> pl.DataFrame:
        """Where people go next on an outing, from one `spot` or from any, with the gems on the way."""
        return self.flow_list(spot, city=city, limit=limit, **options).flows

    def flow_list(
        self,
        spot: str | None = None,
        *,
        city: CityName = None,
        limit: int = 0,
        **options: Unpack[FlowOptions],
    ) -> FlowList:
        """`flows`, and whether they are in order or only on the same day."""
        return self._visits(city).flows(spot, limit, options)

    def crowding(self, *, city: CityName = None, **options: Unpack[AnswerOptions]) -> Crowding:
        """How the visitors' days divide among places, months and years."""
        return self._visits(city).crowding(options)

    def report(
        self,
        *,
        city: CityName = None,
        before: Span | None = None,
        after: Span | None = None,
        lang: str | None = None,
    ) -> Page:
        """The page of `byway report`. Like that, it holds only a reader's figures."""
        from byway.report import make_report

        return make_report(self._about(city), self._city(city).name, before, after, lang)

    def photos(self, *, city: CityName = None, level: int | None = None) -> pl.DataFrame:
        """Each photo that was read, in order, with the `spot_id` and `name` of its spot at `level`.

        Both are null for a photo in no shown spot of the city. `input` names the photo's frame or file, and
        `row` is its position in that frame, from 0, or its line or row in that file. A row is `replaced` if
        another with the same identity counts instead. Rows that were set aside or deleted are absent.
        """
        # Asked first, so that a bad level or a city that cannot be ranked is refused as it is there.
        self.spots(city=city, level=level, limit=1)
        batch = self._spots.ranking
        spots = photo_spots(StoredSpots(batch.tables(self._city(city).id), batch.floors), level)
        photos = self._inputs.photo_rows().join(spots, on="key", how="left", maintain_order="left")
        return photos.select(*_PHOTO_COLUMNS).with_columns(pl.from_epoch("taken_at"))

    def map(self, topic: str | None = None, *, lang: str = "", city: CityName = None) -> Page:
        """The page of `byway map --out`. Like that, it holds only a reader's figures."""
        from byway.gateway.page import standalone_page
        from byway.gateway.questions import Questions
        from byway.gateway.snapshot import take_snapshot

        shown = self._city(city)
        listing = ListCitiesResponse(cities=[common_pb2.City(**asdict(replace(shown, boundary="")))])
        saved = take_snapshot(Questions(self._spots, lambda: listing), shown.id, (topic or "").strip(), lang)
        return Page(f"Map of {shown.name}", standalone_page(self._settings, saved))

    def users(
        self,
        method: str | None = None,
        limit: int = 0,
        all_methods: bool = False,
        also_methods: Sequence[str] = (),
        *,
        city: CityName = None,
    ) -> pl.DataFrame:
        """The people by `authority`, the score of `method`, with every other score and the evidence.

        With no `method` it is the score that ranks the spots: your own, or else `fused`. `location`, `svm`
        and `dwe` are slow, and are null unless they are the `method`, are among `also_methods`, or
        `all_methods` is set.
        """
        if limit < 0:
            raise InvalidInput(f"The limit is {limit}. Give a positive one, or 0 for everyone.")
        chosen = read_method(method or "")
        people = people_table(self._tables(city, _methods(chosen, all_methods, also_methods)), chosen)
        if self._own and not method:
            people = people.with_columns(self._own.of(people["person"]))
            people = people.sort("authority", descending=True, nulls_last=True, maintain_order=True)
        return people.head(limit or people.height)

    def user(
        self,
        user_id: str,
        source: str = "",
        method: str = "fused",
        all_methods: bool = False,
        also_methods: Sequence[str] = (),
        *,
        city: CityName = None,
    ) -> GetUserResponse:
        """One person's scores, history and reasons, by Byway's own methods."""
        method = read_method(method)
        tables = self._tables(city, _methods(method, all_methods, also_methods))
        with speaking_python():
            response = describe_user(tables, str(user_id), source, method)
        response.freshness.CopyFrom(self._spots.freshness)
        return response

    def communities(self, limit: int = 0, *, city: CityName = None) -> list[Community]:
        """The groups of friends who know the city best."""
        from byway.graph.answers import top_communities

        return top_communities(self._tables(city), limit)

    def regions(self, *, city: CityName = None) -> list[Region]:
        """The location model's regions, largest first."""
        from byway.location.answers import city_regions

        return city_regions(self._tables(city))

    def evaluate(
        self,
        truth: Input,
        spot_truth: Input = None,
        topic: str | None = None,
        *,
        city: CityName = None,
        source: str | None = None,
    ) -> "Evaluation":  # noqa: UP037 (unquoted, `inspect.signature` would fail on it)
        """Judges each of Byway's methods against known answers, each a path or a frame.

        `truth` has `user_id`, `familiar` and perhaps `city`. `spot_truth` has `lat`, `lon` and `obscure`, and
        `topic` chooses the spots to judge. `source` is that of the ids, if several have them.
        """
        from byway.questions.evaluation import Evaluation, Known, judge

        if topic and spot_truth is None:
            raise InvalidInput("`topic` chooses the spots to judge. Give their answers as `spot_truth`.")
        judged = self._city(city)
        with speaking_python():
            known = Known(
                read_truth(truth), None if spot_truth is None else read_spot_truth(spot_truth), source
            )
            people = self.users("fused", all_methods=True, city=judged)
            sections = judge(
                known, judged.id, people, partial(self.spots, topic, city=judged, method="fused")
            )
        return Evaluation(judged.name, sections)

    def cities(self) -> list[City]:
        """The cities that can be asked about. The first is the default."""
        return list(self._cities)

    def sources(self) -> pl.DataFrame:
        """Each source's name and its count of each kind of record."""
        names = sorted(self._inputs.stagings)
        records = {kind: dict(self._inputs.records(kind)) for kind in SCHEMAS}
        counts = {kind: [len(found.get(name, ())) for name in names] for kind, found in records.items()}
        return pl.DataFrame({"name": names, **counts})

    def _city(self, city: CityName) -> City:
        if city is None:
            return self.city
        name = city.id if isinstance(city, City) else str(city)
        cities = self.batch.cities
        if found := cities.get(slug(name)) or cities.get(known_as(name) or ""):
            return found
        raise NotFound(
            f"This analysis does not cover {name[:100]!r}. Ask about "
            f"{', '.join(each.name for each in self._cities)}, or give it to analyze() as `city`."
        )

    def _about(self, city: CityName) -> SpotQuestions:
        return SpotQuestions(self._spots, self._city(city).id, "none")

    def _visits(self, city: CityName) -> VisitQuestions:
        return VisitQuestions(*self._about(city))

    def _tables(self, city: CityName, methods: Sequence[str] = ()) -> BatchTables:
        return self.batch.tables(self._city(city).id, methods)


def _methods(method: str, all_methods: bool, also_methods: Sequence[str]) -> Sequence[str]:
    return METHODS if all_methods else [method, *map(read_method, also_methods)]
