"""When and where people stop to take photos: shots make bursts, bursts days, and days trips."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from byway.core.records.fields import DAY_S
from byway.geo.grid import Floats
from byway.sources.simulator.draws import Flags, Ints, pick, runs, scatter
from byway.sources.simulator.people import HOMETOWNS, Kind, Photographers
from byway.sources.simulator.places import choose_places

_FIRST_YEAR, _YEARS = 2015, 10
_MONTH_WEIGHTS = np.array([[5, 5, 9, 14, 8, 6, 6, 6, 6, 8, 17, 8]], np.float64)
_EVENT_DAY = int(np.datetime64("2022-08-20").astype(np.int64))
_EVENT_SHARE = 0.02

# Each of these has one value for each Kind.
_STOPS_A_DAY = np.array([1.6, 2.5, 3.5, 4.5])
_NEW_TRIP = np.array([0.9, 0.95, 0.35, 0.04])
_DAYS_ELSEWHERE = np.array([0.08, 0.3, 0.25, 0.25])
_ACTIVE_YEARS = np.array([5, 5, 6, 3])


@dataclass(frozen=True)
class Bursts:
    """Runs of shots by one person at one stop, one element each."""

    person: Ints
    shots: Ints
    start_s: Ints  # on the camera's clock
    month: Ints
    place: Ints  # a row of the places, or -1 away from any
    at_home: Flags
    in_kyoto: Flags
    lat: Floats
    lon: Floats
    spread_m: Floats


def draw_bursts(rng: Generator, people: Photographers, places: pl.DataFrame) -> Bursts:
    """Shares each person's photos out among stops, in order of person."""
    taker = np.repeat(np.arange(len(people.kind)), people.photos)
    usual_shots = 1 + 0.45 * people.photos**0.3 * rng.lognormal(0, 0.4, len(people.kind))
    _, first_shot = runs(rng, taker, 1 / usual_shots[taker])
    person, shots = taker[first_shot], np.diff(first_shot, append=len(taker))
    day, first_stop = runs(rng, person, 1 / _STOPS_A_DAY[people.kind[person]])
    date, away, event = _draw_days(rng, people, person[first_stop])
    month = date.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)[day] % 12 + 1

    place = choose_places(rng, places, people.knowledge[person], month, shots > usual_shots[person])
    concert = event[day] & (np.diff(day, append=len(date)) != 0)  # the last stop of that day
    place[concert] = places["themes"].to_list().index("concert")
    lat, lon, radius_m = places.select("lat", "lon", "radius_m").to_numpy()[place].T

    # Locals also shoot at home and round it, and everyone on the way between sights.
    local, chance = people.kind[person] == Kind.LOCAL, np.where(concert, 1, rng.random(len(person)))
    at_home = local & ~away[day] & (chance < 0.04)
    near_home = np.where(local, ~away[day] & (chance < 0.14), away[day])
    travelling = local & away[day]
    wandering = (chance > 0.93) & ~concert
    towns = np.array([town[:2] for town in HOMETOWNS])[rng.integers(1, len(HOMETOWNS), len(date))[day]]
    cases = [at_home, near_home, travelling, wandering]
    lat = np.select(cases[1:3], [people.home_lat[person], towns[:, 0]], lat)
    lon = np.select(cases[1:3], [people.home_lon[person], towns[:, 1]], lon)
    lat, lon = scatter(rng, lat, lon, np.select(cases, [3, 900, 2_000, 500], 0.45 * radius_m))
    place[near_home | travelling | wandering] = -1

    stop, stops = np.arange(len(person)) - first_stop[day], np.bincount(day)[day]
    set_out = rng.triangular(6, 9, 15, len(date))[day]
    hour = set_out + (stop + 0.8 * rng.random(len(person))) / stops * (21 - set_out)
    start_s = date[day] * DAY_S + (np.where(concert, 19 + hour / 24, hour) * 3600).astype(np.int64)
    spread_m = np.where(at_home, 3, 0.2 * radius_m)
    return Bursts(person, shots, start_s, month, place, at_home, ~away[day], lat, lon, spread_m)


def _draw_days(rng: Generator, people: Photographers, person: Ints) -> tuple[Ints, Flags, Flags]:
    """Each day's date, whether it is spent outside Kyoto, and whether it ends at the one-off concert."""
    kind = people.kind[person]
    trip, first_day = runs(rng, person, _NEW_TRIP[kind])
    nights = rng.integers(2, 8, len(first_day))
    span = np.minimum(1 + rng.poisson(_ACTIVE_YEARS[people.kind] - 1), _YEARS)
    first_year = _FIRST_YEAR + rng.integers(_YEARS - span + 1)
    year = first_year[person] + rng.integers(span[person])
    month = pick(rng, _MONTH_WEIGHTS, np.zeros(len(person), np.int64))
    any_date = ((year - 1970) * 12 + month).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    any_date += rng.integers(28, size=len(person))
    nearby = kind <= Kind.DAY_TRIPPER
    weekend = nearby & (rng.random(len(person)) < 0.5)
    any_date += weekend * ((2 - any_date) % 7 + rng.integers(2, size=len(person)))  # day 2 was a Saturday

    date = any_date[first_day][trip] + (np.arange(len(person)) - first_day[trip]) % nights[trip]
    # Everyone's first day is in Kyoto, and many share no photos from anywhere else.
    shares_elsewhere = rng.random(len(people.kind)) < 0.6
    away = (rng.random(len(person)) < _DAYS_ELSEWHERE[kind]) & shares_elsewhere[person]
    away &= np.diff(person, prepend=-1) == 0
    event = nearby & ~away & (rng.random(len(person)) < _EVENT_SHARE)
    return np.select([event, away], [_EVENT_DAY, any_date], date), away, event
