"""How the spot commands word and lay out their answers."""

import calendar
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from byway.cli.common import notice
from byway.cli.output import emit, printable, write
from byway.formats import messages
from byway.formats.features import credits_of, to_geojson
from byway.formats.spots import to_gpx
from byway.formats.times import hour_names, month_names, quiet_clauses, weekday_names
from byway.sources.flickr import NOTICE, is_flickr

if TYPE_CHECKING:
    import polars as pl

    from byway.v1.spot_pb2 import GetSpotResponse, ListSpotsResponse, SpotEvent

SpotFormat = Literal["table", "csv", "json", "geojson", "gpx"]
# A map is made to be passed on, so it gets a reader's protected figures.
MAP_FORMATS = ("geojson", "gpx")
_TABLE_COLUMNS = ("name", "kind", "obscurity", "quality", "quadrant", "people", "best_months")
# Only some questions give these a value.
_OCCASIONAL = ("matching_people", "matching_photos", "distance_m")
_TERMS_SHOWN, _FEW_SPOTS = 8, 5


def print_list(spots: pl.DataFrame, form: SpotFormat, extra_columns: list[str]) -> None:
    import polars as pl

    spots = spots.drop(name for name in _OCCASIONAL if spots[name].null_count() == spots.height)
    if form == "geojson":
        write(to_geojson(spots) + "\n")
    elif form == "gpx":
        write(to_gpx(spots) + "\n")
    elif form != "table":
        emit(spots, form)
    elif spots.height:
        asked = [name for name in ("matching_people", "distance_m", *extra_columns) if name in spots.columns]
        months = [" ".join(calendar.month_abbr[month] for month in best) for best in spots["best_months"]]
        spots = spots.with_columns(pl.col(pl.List(pl.String)).list.join(", "), best_months=pl.Series(months))
        emit(spots.select("spot_id", *_TABLE_COLUMNS, "lat", "lon", *asked), form)
    if form == "table":
        for credit in credits_of(spots):
            notice(f"Places: {credit}")


def summary(about: ListSpotsResponse, shown: int, topic: str | None) -> str:
    """What a list rests on, and what to try if it is empty."""
    evidence, lines = about.evidence, [about.note] if about.note else []
    if about.matched_terms:
        terms = (
            f"{term.text} ({term.people:,}{', related' * (term.origin == 'related')})"
            for term in about.matched_terms[:_TERMS_SHOWN]
        )
        lines.append(f"Matched, with people: {', '.join(terms)}.")
    if about.total:
        years = "–".join(str(year) for year in sorted({evidence.first_year, evidence.last_year}) if year)
        lines.append(
            f"{shown:,} of {about.total:,} spots, from {evidence.photos:,} photos by "
            f"{evidence.people:,} people, {evidence.likely_locals:,} of them likely locals"
            f"{', in ' * bool(years)}{years}."
        )
        if topic and about.total < _FEW_SPOTS and about.level:
            lines.append(
                "Few spots have enough people for this topic. Areas pool their photos: try --level 2."
            )
    elif about.matched_terms and about.level:
        lines.append(f"No one spot has enough people for {topic!r}. Try fewer filters, or a low --level.")
    elif about.suggestions:
        lines.append(f"No spot has enough people for {topic!r} here. Try: {', '.join(about.suggestions)}.")
    else:
        lines.append("No spot has enough people to show. Try fewer filters, or a low --level.")
    return "\n".join(lines)


def print_spot(answer: GetSpotResponse, as_json: bool) -> None:
    if as_json:
        write(json.dumps(messages.as_json(answer), ensure_ascii=False) + "\n")
        return
    spot = answer.spot
    seasonless = not (spot.best_months or answer.busiest_months or answer.quieter_months or answer.note)
    facts = {
        "Kind": spot.kind,
        "Where": f"{spot.lat:.4f},{spot.lon:.4f}, within {spot.radius_m:.0f} m",
        "District": spot.district,
        "Open": answer.opening_hours,
        "Website": answer.website,
        "Wikipedia": answer.wikipedia,
        "Wikidata": answer.wikidata,
        "Parts": ", ".join(answer.parts),
        "Obscurity": f"{spot.obscurity:.2f} (90%: {spot.obscurity_low:.2f} to {spot.obscurity_high:.2f})",
        "Quality": f"{spot.quality:.2f}",
        "Words": ", ".join(answer.terms),
        "Best in": month_names(spot.best_months),
        "Busiest in": month_names(answer.busiest_months),
        "Quietest in": month_names(answer.quieter_months),
        "Season": _no_season(answer, "stands out beyond chance") * seasonless,
        "Quiet days": weekday_names(answer.quieter_weekdays),
        "Quiet hours": hour_names(answer.quieter_hours),
        "By month": _counts(calendar.month_abbr[1:], answer.month_people),
        "By weekday": _counts(calendar.day_abbr, answer.weekday_days),
        "By hour": _counts((f"{hour}h" for hour in range(24)), answer.hour_days),
        "By year": ", ".join(f"{each.year}: {each.share:.0%} ({each.people:,})" for each in answer.years)
        + " of the city's people" * bool(answer.years),
        "Last active": str(answer.last_active_year or ""),
        "Part of": f"{answer.parent.name} ({answer.parent.spot_id})" if answer.HasField("parent") else "",
    }
    parts = [("Holds", f"{child.name} ({child.spot_id})") for child in answer.children]
    photos = [
        ("Photo", f"{link.url or link.thumbnail_url} {link.title} {credit}{link.license}")
        for link in answer.photos
        for credit in [link.author and f"© {link.author} "]
    ]
    lines = [f"{spot.name} ({spot.spot_id}): {spot.quadrant}", answer.reason, ""]
    lines += [
        f"{label:<12} {text}"
        for label, text in (*facts.items(), *parts, *photos, ("Place", spot.credit))
        if text
    ]
    write("".join(printable(line).rstrip() + "\n" for line in lines))
    if any(is_flickr(link.url) or is_flickr(link.thumbnail_url) for link in answer.photos):
        notice(NOTICE)
    if answer.note:
        notice(answer.note)


def event_line(event: SpotEvent, as_json: bool) -> str:
    from byway.v1.spot_pb2 import SpotChange

    change, spot = SpotChange.Name(event.change).removeprefix("SPOT_CHANGE_").lower(), event.spot
    if as_json:
        fields = {"spot_id": spot.spot_id} if change == "gone" else messages.as_json(spot)
        return json.dumps({"change": change, **fields}, ensure_ascii=False) + "\n"
    figures = "" if change == "gone" else f"  {spot.obscurity:+.2f}  {spot.people:>5} people  {spot.name}"
    return printable(f"{change:<10}  {spot.spot_id}{figures}") + "\n"


def quiet_times(answer: GetSpotResponse) -> str:
    """When a spot is quietest, or why that cannot be told."""
    found = "; ".join(quiet_clauses(answer))
    months = "" if answer.quieter_months else f" {_no_season(answer, 'is clearly quieter')}"
    return f"{answer.spot.name} itself is quietest {found}.{months}" if found else months.strip()


def _no_season(answer: GetSpotResponse, claim: str) -> str:
    if answer.month_levels:
        return f"No month {claim}."
    return "Its seasons cannot be told: too few people came in the months that the photos cover twice."


def _counts(labels: Iterable[object], counts: Iterable[int]) -> str:
    return ", ".join(f"{label} {count:,}" for label, count in zip(labels, counts, strict=False) if count)
