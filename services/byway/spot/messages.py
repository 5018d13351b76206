"""Spots as the API's messages, and the sentences that explain one."""

from collections.abc import Iterator

import polars as pl

from byway.core.spots.clustering.levels import PLACES, id_texts
from byway.core.spots.queries.query import Selection
from byway.core.spots.queries.stored import Row
from byway.core.spots.scoring.verdict import SETTLED
from byway.v1.spot_pb2 import Spot, SpotChange, SpotEvent

_FIELDS = [field.name for field in Spot.DESCRIPTOR.fields]
_CLEAR_RATING, _CLEAR_APPEAL, _CLEAR_RENOWN, _CLEAR_OUTING = 0.06, 0.1, 0.7, 0.25
# A score that moves by less is no news to a watcher.
_NOTICEABLE = 0.005


def spot_messages(shown: pl.DataFrame) -> list[Spot]:
    """From spots as `SpotAnswers` shows them."""
    ids = zip(id_texts(shown["key"]), id_texts(shown["parent"]), strict=True)
    rows = shown[[name for name in shown.columns if name in _FIELDS]].to_dicts()
    return [Spot(**row, spot_id=own, parent_id=parent) for row, (own, parent) in zip(rows, ids, strict=True)]


def events_between(before: pl.DataFrame, after: pl.DataFrame) -> tuple[list[SpotEvent], pl.DataFrame]:
    """What a watcher who holds `before` must be told, and what they then hold."""
    if after.is_empty() or before.is_empty():
        return [*events(after, SpotChange.SPOT_CHANGE_APPEARED), *_gone(before)], after
    old = after.select("key").join(
        before.with_columns(held=True), on="key", how="left", maintain_order="left"
    )
    moved = (
        pl.DataFrame(
            ((after[name] - old[name]).abs() >= _NOTICEABLE).fill_null(
                after[name].is_null() != old[name].is_null()
            )
            if dtype.is_float() and name not in ("lat", "lon")
            else after[name].ne_missing(old[name])
            for name, dtype in after.schema.items()
        )
        .select(pl.any_horizontal(pl.all()))
        .to_series()
    )
    change = pl.select(
        pl.when(old["held"].is_null())
        .then(SpotChange.SPOT_CHANGE_APPEARED)
        .when((old["obscurity"] > 0) & (after["obscurity"] <= 0))
        .then(SpotChange.SPOT_CHANGE_MAINSTREAM)
        .when(moved)
        .then(SpotChange.SPOT_CHANGE_CHANGED)
    ).to_series()
    told = after.filter(change.is_not_null())
    news = [
        SpotEvent(change=kind, spot=spot)
        for kind, spot in zip(change.drop_nulls(), spot_messages(told), strict=True)
    ]
    held = pl.concat([told, old.drop("held").filter(change.is_null())])
    return [*news, *_gone(before.join(after, on="key", how="anti"))], held


def events(shown: pl.DataFrame, change: SpotChange.ValueType) -> list[SpotEvent]:
    return [SpotEvent(change=change, spot=spot) for spot in spot_messages(shown)] if shown.height else []


def _gone(spots: pl.DataFrame) -> list[SpotEvent]:
    ids = id_texts(spots["key"]).sort().to_list() if spots.height else []
    return [SpotEvent(change=SpotChange.SPOT_CHANGE_GONE, spot=Spot(spot_id=each)) for each in ids]


def widening(asked: Selection | None, used: Selection | None) -> str:
    """Says that a reader's period is not the one asked for, if so."""
    if used is None or used == asked:
        return ""
    ends = (("from", used.since), ("to the end of", used.until))
    period = " ".join(f"{word} {month // 12 + 1970}" for word, month in ends if month is not None)
    return f"A reader's period is in whole years, so this list is {period}."


def reason(spot: Row, baseline: float, exact: bool) -> str:
    """Why a spot scores as it does, from its shown figures and details alone."""
    return ("" if exact else "About ") + " ".join(_sentences(spot, baseline))


def _sentences(spot: Row, baseline: float) -> Iterator[str]:
    counted, locals_ = spot["locals"] + spot["visitors"], spot["locals"]
    passing = f", and {counted:,} pass the filter" if "matching_people" in spot else ""
    share = f"about {locals_:,} of them" if locals_ else "hardly any of them"
    yield f"{spot['people']:,} people photographed it{passing}, {share} locals."
    others = "places" if spot["level"] == PLACES else "areas of this level"
    usual = f"Locals make {baseline:.0%} of all visits to the city's {others}"
    # By the figures as they are printed, so that a reader who checks them agrees.
    own_lean = round(100 * locals_ / counted) - round(100 * baseline)
    side = "locals" if spot["obscurity"] > 0 else "visitors"
    clear = spot["quadrant"] in SETTLED or (
        spot["event"] and spot["obscurity_low"] * spot["obscurity_high"] > 0
    )
    if own_lean * spot["obscurity"] > 0:
        lean = f"clearly leans to {side}" if clear else f"may lean to {side}, but that could be chance"
        yield f"{usual}, so it {lean}."
    elif clear:
        yield f"{usual}. These people alone do not show it, but with the others who came it leans to {side}."
    else:
        yield f"{usual}, and its own people show no clear lean."
    if spot["renown"] and spot["renown"] >= _CLEAR_RENOWN:
        yield "The map marks it as notable."
    if spot["attention"] is not None and abs(spot["attention"] - 0.5) >= _CLEAR_RATING:
        amount = "more" if spot["attention"] > 0.5 else "less"
        yield f"People give it {amount} time and shots than they give other places."
    if (spot["outing"] or 0) >= _CLEAR_OUTING:
        yield "People make an outing of it: from further off than usual, or at weekends."
    if abs(spot["appeal"] or 0) >= _CLEAR_APPEAL:
        yield f"Their words suggest {'a sight' if spot['appeal'] > 0 else 'an errand rather than a sight'}."
    if spot["event"]:
        yield "Nearly everyone came at one time of year: it is an event, and may not be there when you are."
