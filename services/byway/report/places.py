"""The report's sections on where people go."""

import polars as pl

from byway.core.records.wording import in_words
from byway.core.spots.scoring.verdict import GEMS, ORDINARY_QUALITY
from byway.core.visits.flows import ON_THE_WAY_M, OUTING_GAP_S
from byway.formats.times import quiet_clauses
from byway.report import charts, maps
from byway.report.brief import Brief
from byway.report.parts import Columns, Figure, Section, Table, count, distance, lacking, names, percent, text

_LISTED, _NAMED, _OVERRUN, _ALTERNATIVES, _PASSING = 10, 3, 6, 3, 5
_FEWEST_PLACES, _SHORTEST_ROUTE_M = 3, 150
# With fewer visitors' days, a place is not overrun whatever its share.
_CROWD_DAYS = 15
_DAYS: Columns = {
    "visitor_share": ("Share of visitors' days", percent),
    "visitor_days": ("Visitors' days", count),
    "local_days": ("Locals' days", count),
}


def concentration(brief: Brief) -> Section:
    title, places = "How concentrated visitors are", brief.visited
    if places.height < _FEWEST_PLACES:
        return lacking(title, "Too few places have enough visitors to say how concentrated they are.")
    shares = places["visitor_share"].cum_sum()
    few, half = min(_LISTED, places.height // 2 + 1), int((shares < 0.5).sum()) + 1
    finding = (
        f"{percent(shares[few - 1])} of the visitors' days go to the {few} busiest of "
        f"{brief.spots.height:,} places. {places['name'][0]} alone has {percent(shares[0])}."
    )
    rest = f"{percent(max(1 - shares[-1], 0))} of their days are at places with too few visitors to list."
    paragraph = f"The busiest {half:,} hold half of them." if half <= places.height else ""
    caption = "The busiest places' shares of the visitors' days, and how the shares add up."
    return Section(
        title,
        finding,
        [f"{paragraph} {rest if shares[-1] < 0.995 else ''}"],
        [Figure("concentration", caption, charts.concentration(places, _LISTED))],
        [
            Table(
                "places",
                "The busiest places.",
                places,
                {"name": ("Place", text), "kind": ("Kind", text)} | _DAYS,
            )
        ],
    )


def districts(brief: Brief) -> Section:
    title = "Districts"
    if brief.districts is None:
        return lacking(title, "No districts were imported, so there is no map by district.")
    rows, about = brief.districts
    visited = rows.filter(pl.col("visitor_days") > 0)
    if visited.is_empty():
        return lacking(title, "No district has enough visitors to show.")
    first, *others = (
        f"{name} has {percent(share)}" for name, share in visited["name", "visitor_share"].head(_NAMED).rows()
    )
    finding = in_words([f"{first} of the visitors' days", *others]) + "."
    remarks = []
    if unseen := rows.height - visited.height:
        remarks.append(
            f"In {unseen:,} of the {rows.height:,} districts, too few visitors took photos to count."
        )
    if about.outside_share:
        remarks.append(f"{percent(about.outside_share)} of the visitors' days are outside every district.")
    if about.note:
        remarks.append("Some districts have no outline, so a photo counts in the one named nearest to it.")
    shown = min(_LISTED, visited.height)
    caption = (
        "Districts by their share of the visitors' days, numbered as in the table. Grey is too few to show."
    )
    columns: Columns = {
        "number": ("", str),
        "name": ("District", text),
        **_DAYS,
        "gems": ("Gems there", _first_names),
    }
    return Section(
        title,
        finding,
        [" ".join(remarks)],
        [Figure("districts", caption, maps.by_district(rows, shown))],
        [
            Table(
                "districts",
                "The districts with most visitors.",
                rows.with_row_index("number", 1),
                columns,
                shown,
            )
        ],
    )


def overrun(brief: Brief) -> Section:
    title = "The most overrun places, and where and when to go instead"
    sights = brief.visited.filter(
        pl.col("quality") >= ORDINARY_QUALITY,
        pl.col("visitor_days") >= _CROWD_DAYS,
        pl.col("obscurity") < 0,
        ~pl.col("event"),
    )
    if sights.is_empty():
        return lacking(title, "No sight has enough visitors in these photos to be called overrun.")
    rows = [
        {
            "name": name,
            "visitor_share": share,
            "when": quiet_clauses(brief.spot(spot_id)),
            "where": _instead(brief, spot_id),
        }
        for spot_id, name, share in sights["spot_id", "name", "visitor_share"].head(_OVERRUN).rows()
    ]
    first = rows[0]
    advice = [f"It is quietest {'; '.join(first['when'])}."] * bool(first["when"])
    advice += [f"A quieter place like it is {each}." for each in first["where"][:1]]
    columns: Columns = {
        "name": ("Sight", text),
        "visitor_share": _DAYS["visitor_share"],
        "when": ("Quietest", lambda times: "; ".join(times) or "Cannot tell"),
        "where": ("Quieter places like it", lambda others: "; ".join(others) or "None found"),
    }
    listed = dict.fromkeys(("when", "where"), pl.List(pl.String))
    return Section(
        title,
        " ".join([f"The most overrun sight is {first['name']}.", *advice]),
        [
            "These sights have the most visitors' days, and more than their share of visitors. A quieter "
            "place is of the same kind or offers the same thing, lies within 10 km, and has at most a "
            "third of the people. A time is named only if chance cannot explain how few come then. Check "
            "it against the opening hours."
        ],
        tables=[
            Table(
                "overrun",
                "The sights with most visitors.",
                pl.DataFrame(rows, schema_overrides=listed),
                columns,
            )
        ],
    )


def gems(brief: Brief) -> Section:
    title, found = "The gems", _gems(brief)
    if found.is_empty():
        return lacking(title, "No place leans to locals clearly enough to be called a gem.")
    sure, top = found.filter(quadrant=GEMS[0]), found.head(_LISTED)
    if sure.is_empty():
        finding = f"No place clearly leans to locals, but {_listed(top['name'].head(_NAMED).to_list())} may."
    else:
        possible = f", and {found.height - sure.height:,} more possible" if found.height > sure.height else ""
        finding = (
            f"Locals favour and visitors miss {_listed(sure['name'].head(_NAMED).to_list())}. In all, "
            f"{sure.height:,} {'gem is' if sure.height == 1 else 'gems are'} clear{possible}."
        )
    columns: Columns = {
        "number": ("", str),
        "name": ("Place", text),
        "kind": ("Kind", text),
        "district": ("District", text),
    }
    columns |= {"people": ("People", count), "locals": ("Locals", count), "quadrant": ("Verdict", text)}
    if not found["district"].str.len_chars().sum():
        del columns["district"]
    districts = brief.districts and brief.districts.districts
    return Section(
        title,
        finding,
        [
            "A hidden gem is worth the trip, is not among the busiest places, and clearly draws more than "
            "its share of locals. For a possible gem, that lean could be chance. Visit each before you "
            "promote it: it may be private, fragile, or quiet for a reason."
        ],
        [
            Figure(
                "gems",
                "The gems, and the places where visitors go now.",
                maps.of_gems(top, brief.visited, districts),
            )
        ],
        [Table("gems", "The best gems.", found.with_row_index("number", 1), columns)],
    )


def flows(brief: Brief) -> Section:
    title, (rows, about) = "Flows", brief.flows
    # A step across the street, or from an airport to its terminal, is nothing to plan for.
    sights = brief.spots.filter(pl.col("quality") >= ORDINARY_QUALITY)["spot_id"].implode()
    rows = rows.filter(
        pl.col("distance_m") >= _SHORTEST_ROUTE_M, pl.any_horizontal(pl.col("from_id", "to_id").is_in(sights))
    )
    if rows.is_empty():
        return lacking(title, "Too few visitors took photos at the same two places to show a route.")
    top = rows.head(_LISTED)
    first, second, walkers = top["from_name", "to_name", "visitors"].row(0)
    if about.ordered:
        finding = (
            f"The busiest sightseeing route is from {first} to {second}: about {walkers:,} visitors took it."
        )
        method = (
            "A route is two places that someone photographed one after the other, within "
            f"{OUTING_GAP_S // 3600} hours."
        )
    else:
        finding = f"Visitors most often see {first} and {second} on the same day: about {walkers:,} did."
        method = (
            "These photos have dates but few times of day, so a route is two places seen on one day, in "
            "any order."
        )
    # The very busiest routes often join neighbours in the old town, and pass no gem.
    passing = rows.filter(pl.col("gems").list.len() > 0)
    if passing.height:
        start, end, walkers, near = passing["from_name", "to_name", "visitors", "gems"].row(0)
        finding += (
            f" The busiest route that passes a gem joins {start} and {end} ({walkers:,} visitors), near "
            f"{near[0]}."
        )
    top = pl.concat([top, passing.head(_PASSING)]).unique(["from_id", "to_id"], maintain_order=True)
    ends = pl.concat([top["from_id"], top["to_id"]]).unique(maintain_order=True).to_frame("spot_id")
    stops = ends.join(brief.spots, on="spot_id", maintain_order="left").with_columns(visitor_share=0.0)
    key = "; ".join(f"({number})\u00a0{name}" for number, name in enumerate(stops["name"], 1))
    drawn = maps.of_flows(top, stops, _gems(brief), brief.districts and brief.districts.districts)
    columns: Columns = {
        "from_name": ("From" if about.ordered else "One place", text),
        "to_name": ("To" if about.ordered else "The other", text),
        "visitors": ("Visitors", count),
        "locals": ("Locals", count),
        "distance_m": ("Distance", distance),
        "gems": ("Gems on the way", _first_names),
    }
    tables = [Table("flows", "The visitors' busiest routes.", rows, columns)]
    if top.height > _LISTED:
        tables.append(Table("gem-routes", "The busiest routes that pass a gem.", passing, columns, _PASSING))
    return Section(
        title,
        finding,
        [
            f"{method} Those listed lead to or from a sight, over {_SHORTEST_ROUTE_M} m or more. A gem is on "
            f"the way if it lies within {ON_THE_WAY_M:.0f} m of the straight line between the two."
        ],
        [Figure("flows", f"The visitors' busiest routes. {key}.", drawn)],
        tables,
    )


def _gems(brief: Brief) -> pl.DataFrame:
    return brief.spots.filter(pl.col("quadrant").is_in(GEMS))


def _instead(brief: Brief, spot_id: str) -> list[str]:
    others = brief.alternatives(spot_id, _ALTERNATIVES)
    return [f"{name} ({distance(metres)})" for name, metres in others["name", "distance_m"].rows()]


def _first_names(items: list[str]) -> str:
    return names(items[:2])


def _listed(items: list[str]) -> str:
    """Names in a sentence. Some have commas of their own."""
    return (
        "; ".join(items[:-1]) + f"; and {items[-1]}"
        if len(items) > 2 and "," in "".join(items)
        else in_words(items)
    )
