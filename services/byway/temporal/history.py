"""Each person's visit history, city by city: the counts behind every time-driven score."""

import polars as pl

# Photos further apart than this belong to separate trips.
TRIP_GAP_DAYS = 14
# Day 0 was a Thursday, so this shift makes weeks start on Monday.
_WEEKDAY_OF_DAY_0 = 3

SCHEMA = pl.Schema(
    {
        "person": pl.UInt64(),
        "city": pl.UInt64(),
        "photos": pl.Int64(),
        "days": pl.Int64(),
        "weeks": pl.Int64(),
        "months": pl.Int64(),
        "outings": pl.Int64(),
        "trips": pl.Int64(),
        "longest_trip_days": pl.Int64(),
        "span_days": pl.Int64(),
        "days_elsewhere": pl.Int64(),
        "weeks_elsewhere": pl.Int64(),
        "years": pl.List(pl.Int64),
        "year_days": pl.List(pl.Int64),
        "year_days_anywhere": pl.List(pl.Int64),
        "year_terms": pl.List(pl.Float64),
    }
)


def summarise(visits: pl.DataFrame) -> pl.DataFrame:
    """One row of `SCHEMA` for each person and city other than 0, sorted by both.

    `visits` is the whole history of the people concerned, in any order, one row for each photo and city
    that holds it: `person`, `city` (0 for none) and `day` (local days since 1970).

    An outing is a run of consecutive days; a trip ends at a gap of over `TRIP_GAP_DAYS`, and its length
    counts both end days. `span_days` is the last day less the first. A day or week is elsewhere if it has
    photos and none of them is in the city. The lists cover the years in the city, ascending; `year_terms`
    is Eq. 2 before its decay: years here / years anywhere × days here × their share of that year's days.
    """
    day = pl.col("day")
    date = day.cast(pl.Date)
    days = (
        visits.group_by("person", "city", day.cast(pl.Int32))
        .agg(photos=pl.len())
        .sort("person", "city", "day")
        .with_columns(
            week=(day + _WEEKDAY_OF_DAY_0) // 7,
            month=date.dt.year() * 12 + date.dt.month(),
            year=date.dt.year(),
        )
        .lazy()
    )
    anywhere = days.group_by("person").agg(
        days_anywhere=day.n_unique(),
        weeks_anywhere=pl.col("week").n_unique(),
        years_anywhere=pl.col("year").n_unique(),
    )
    year_days = pl.col("year_days")
    return (
        _count_years(days.filter(pl.col("city") != 0))
        .join(days.group_by("person", "year").agg(year_days_anywhere=day.n_unique()), on=["person", "year"])
        .sort("person", "city", "year")
        .group_by("person", "city", maintain_order=True)
        .agg(
            pl.col("photos", "weeks", "months", "outings", "trips").sum(),
            pl.col("longest_trip_days").max(),
            "year_days",
            "year_days_anywhere",
            days=year_days.sum(),
            years="year",
            span_days=pl.col("last_day").max() - pl.col("first_day").min(),
            year_terms=year_days.cast(pl.Float64) * year_days / pl.col("year_days_anywhere"),
        )
        .join(anywhere, on="person", maintain_order="left")
        .with_columns(
            days_elsewhere=pl.col("days_anywhere") - pl.col("days"),
            weeks_elsewhere=pl.col("weeks_anywhere") - pl.col("weeks"),
            year_terms=pl.col("year_terms") * (pl.col("years").list.len() / pl.col("years_anywhere")),
        )
        .select(SCHEMA.names())
        .cast(SCHEMA)
        .collect()
    )


def _count_years(days: pl.LazyFrame) -> pl.LazyFrame:
    """Totals by person, city and year, from sorted days. A week, outing or trip counts where it starts."""

    def changed(name: str) -> pl.Expr:
        return pl.col(name).ne_missing(pl.col(name).shift())

    day = pl.col("day")
    first = changed("person") | changed("city")
    return (
        days.with_columns(
            weeks=first | changed("week"),
            months=first | changed("month"),
            outings=first | (day.diff() > 1),
            trips=first | (day.diff() > TRIP_GAP_DAYS),
        )
        .with_columns(trip_days=day - pl.when("trips").then(day).forward_fill() + 1)
        .group_by("person", "city", "year")
        .agg(
            pl.col("photos", "weeks", "months", "outings", "trips").sum(),
            longest_trip_days=pl.col("trip_days").max(),
            year_days=pl.len(),
            first_day=day.min(),
            last_day=day.max(),
        )
    )
