"""SpotService's answers about visits: districts, change, flows and crowding."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import polars as pl

from byway.core.spots.clustering.levels import PLACES, id_texts
from byway.core.spots.places.languages import in_language
from byway.core.spots.queries.finding import find_spot
from byway.core.spots.queries.query import MOST_ROWS
from byway.core.visits import shares
from byway.core.visits.change import compare
from byway.core.visits.city_visits import CityVisits, open_visits
from byway.core.visits.flows import find_flows, from_spot, with_routes
from byway.errors import InvalidInput, NotReady
from byway.spot.answers import SpotAnswers
from byway.spot.requests import read_choice, read_language, read_limit, read_periods
from byway.v1 import visits_pb2 as pb

_WHO = ("people", "visitors", "locals")


def list_districts(answers: SpotAnswers, request: pb.ListDistrictsRequest) -> pb.ListDistrictsResponse:
    stored, named = answers.rankable(), in_language(read_language(request.lang))
    if stored.districts.is_empty():
        raise NotReady(
            f"{stored.tables.city.name} has no districts. Import their outlines with `byway import "
            "--districts FILE.geojson`, or a map that has them with `byway import --places FILE.osm.pbf`. "
            "analyze() takes them as `districts` and `places`."
        )
    rows, outside = _counted(answers, "districts", shares.district_shares)
    only_named = rows["outline"].has_nulls()
    rows = _with_gems(rows.with_columns(named), stored.all.with_columns(named))
    rows = rows.rename({"local_people": "locals", "visitor_people": "visitors"})
    return pb.ListDistrictsResponse(
        districts=_messages(pb.District, rows if request.outlines else rows.drop("outline")),
        outside_share=outside,
        note="The map has no outline for some districts, so a photo counts in the one that is named nearest "
        "to it. For true boundaries, import them with --districts." * only_named,
    )


def compare_periods(answers: SpotAnswers, request: pb.ComparePeriodsRequest) -> pb.ComparePeriodsResponse:
    limit, named = read_limit(request.limit, 50), in_language(read_language(request.lang))
    periods = asked = read_periods(request.before, request.after)
    notes = []
    if answers.gate and (periods := (asked[0].in_whole_years(), asked[1].in_whole_years())) != asked:
        if not periods[0].precedes(periods[1]):
            raise InvalidInput(
                "A reader's periods are in whole years, and these share one. Give whole years."
            )
        notes.append("A reader's periods are in whole years, so these are {} and {}.".format(*periods))
    found = _counted(answers, periods, lambda city: compare(city, *periods))
    if found.unlike_seasons:
        notes.append("The two periods' visits fall in different months, so a change may be one of season.")
    rows = found.changes.head(limit)
    rows = rows.with_columns(named, spot_id=id_texts(rows["key"] * (rows["scope"] == "spot")))
    before, after = (
        pb.PeriodVisits(period=str(period), visitors=visitors, days=days)
        for period, visitors, days in zip(periods, found.visitors, found.days, strict=True)
    )
    return pb.ComparePeriodsResponse(
        changes=_messages(pb.Change, rows),
        total=found.changes.height,
        spread=pb.Spread(**found.spread._asdict()),
        before=before,
        after=after,
        note=" ".join(notes),
    )


def list_flows(answers: SpotAnswers, request: pb.ListFlowsRequest) -> pb.ListFlowsResponse:
    limit, who = read_limit(request.limit, 50), read_choice("who", request.who, _WHO)
    stored, flows = answers.rankable(), _counted(answers, "flows", find_flows)
    spots, pairs = stored.all.with_columns(in_language(read_language(request.lang))), flows.pairs
    if request.spot:
        start = find_spot(stored, request.spot).row(0, named=True)
        if start["level"] != PLACES:
            raise InvalidInput(
                f"{start['name']} is an area, and flows run between places. Name a place in it."
            )
        pairs = from_spot(flows, spots["key"].search_sorted(start["key"]))
    pairs = pairs.filter(pl.col(who) > 0).sort(-pl.col(who), -pl.col("people"), "start", "end")
    routes = with_routes(pairs.head(limit), spots)
    for prefix, end in (("from_", "start"), ("to_", "end")):
        ends = spots["key", "name", "lat", "lon", "credit"][routes[end]]
        routes = routes.hstack(
            ends.with_columns(id=id_texts(ends["key"])).select(pl.all().name.prefix(prefix))
        )
    routes = routes.with_columns(credit=pl.coalesce("from_credit", "to_credit"))
    return pb.ListFlowsResponse(
        flows=_messages(pb.Flow, _with_gems(routes, spots)),
        total=pairs.height,
        ordered=flows.ordered,
        note="Most people's photos have no time of day, so these are places seen on one day, in any order."
        * (not flows.ordered),
    )


def get_crowding(answers: SpotAnswers, request: pb.GetCrowdingRequest) -> pb.GetCrowdingResponse:
    named = in_language(read_language(request.lang))
    places = _counted(answers, "places", shares.place_shares).head(MOST_ROWS)
    months = _counted(answers, "months", shares.visitors_by_month)
    return pb.GetCrowdingResponse(
        places=_messages(pb.PlaceVisits, places.with_columns(named, spot_id=id_texts(places["key"]))),
        month_levels=[] if np.isnan(months.levels).all() else np.nan_to_num(months.levels).tolist(),
        busiest_months=months.busiest,
        quieter_months=months.quietest,
        years=_messages(pb.YearVisits, _counted(answers, "years", shares.visitors_by_year)),
    )


def _counted[Value](answers: SpotAnswers, key: Hashable, count: Callable[[CityVisits], Value]) -> Value:
    def build() -> Value:
        with open_visits(answers.rankable(), answers.counting) as city:
            return count(city)

    return answers.kept(("visits", key), build)


def _with_gems(rows: pl.DataFrame, spots: pl.DataFrame) -> pl.DataFrame:
    """Turns `gems` from keys of `spots` into names, and gives the credit that those need."""

    def of_gems(column: str) -> pl.Expr:
        return pl.col("gems").list.eval(pl.element().replace_strict(spots["key"], spots[column]))

    return rows.with_columns(of_gems("name"), credit=pl.coalesce("credit", of_gems("credit").list.max()))


def _messages(message: Any, rows: pl.DataFrame) -> list[Any]:
    fields = [name for name in rows.columns if name in message.DESCRIPTOR.fields_by_name]
    return [message(**row) for row in rows[fields].to_dicts()]
