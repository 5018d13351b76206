"""Spots as the API's messages, and the sentences that explain one."""

from collections.abc import Iterator

import polars as pl

from byway.core.spots.clustering.levels import PLACES, id_texts
from byway.core.spots.queries.query import Selection
from byway.core.spots.queries.stored import Row
from byway.core.spots.scoring.verdict import SETTLED
from byway.v1.spot_pb2 import Spot

FIELDS = frozenset(field.name for field in Spot.DESCRIPTOR.fields)
_CLEAR_RATING, _CLEAR_APPEAL, _CLEAR_RENOWN, _CLEAR_OUTING = 0.06, 0.1, 0.7, 0.25


def spot_messages(shown: pl.DataFrame) -> list[Spot]:
    """From spots as `SpotAnswers` shows them."""
    named = with_ids(shown)
    return [Spot(**row) for row in named[[name for name in named.columns if name in FIELDS]].to_dicts()]


def with_ids(spots: pl.DataFrame) -> pl.DataFrame:
    return spots.hstack(
        [id_texts(spots["key"]).alias("spot_id"), id_texts(spots["parent"]).alias("parent_id")]
    )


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
