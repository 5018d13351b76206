"""What the columns of Flickr's, Mapillary's, naturalists' and EXIF exports mean, beyond their names."""

import re
from collections.abc import Iterator, Mapping

import polars as pl

from byway.core.records.fields import CITY_ACCURACY
from byway.sources.files.columns import values
from byway.sources.files.columns.names import simplify
from byway.sources.files.table import FAULT, column_names

FLICKR_LICENSES = {
    "0": "All Rights Reserved",
    "1": "CC BY-NC-SA 2.0",
    "2": "CC BY-NC 2.0",
    "3": "CC BY-NC-ND 2.0",
    "4": "CC BY 2.0",
    "5": "CC BY-SA 2.0",
    "6": "CC BY-ND 2.0",
    "7": "No known copyright restrictions",
    "8": "United States Government Work",
    "9": "CC0 1.0",
    "10": "Public Domain Mark",
    "11": "CC BY 4.0",
    "12": "CC BY-SA 4.0",
    "13": "CC BY-ND 4.0",
    "14": "CC BY-NC 4.0",
    "15": "CC BY-NC-SA 4.0",
    "16": "CC BY-NC-ND 4.0",
}
# A position vaguer than this says that someone was in the city, not at which spot.
VAGUE_M = 1000
# And one vaguer than this does not say even that. iNaturalist's obscured points are vague by over 20 km.
OBSCURED_M = 10_000

_PUBLIC = ("ispublic", "visibilityispublic", "geoispublic")
_DAY_UNKNOWN = ("datetakenunknown", "datetakengranularity", "datestakenunknown", "datestakengranularity")
# The columns that decide whether a row is taken.
MARKS = (*_PUBLIC, *_DAY_UNKNOWN)
_OF_OBSERVATIONS = ("observedon", "timeobservedat", "gbifid", "occurrenceid", "basisofrecord", "recordedby")
_OF_MAPILLARY = ("creatorid", "creatorusername", "compassangle", "computedcompassangle", "ispano")


class SiteColumns:
    """A batch's columns under their simplified names. An absent column is all null."""

    def __init__(self, batch: pl.DataFrame) -> None:
        self._batch = batch
        self._names = {simplify(name): name for name in column_names(batch)}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> pl.Series:
        return (
            values.ids(self._batch[self._names[name]])
            if name in self
            else self._batch[FAULT].clear(len(self._batch))
        )


def private(site: SiteColumns) -> pl.Series | None:
    """True where the photo, or its position, is not public."""
    hidden = [~values.booleans(site[mark]) for mark in _PUBLIC if mark in site]
    return pl.select(pl.any_horizontal(hidden)).to_series() if hidden else None


def obscured(site: SiteColumns, accuracy_m: pl.Series | None) -> pl.Series | None:
    """True where the point was moved to protect a person or a species, or may as well have been."""
    signs = [values.booleans(site[mark]) for mark in ("coordinatesobscured", "obscured") if mark in site]
    words = {
        "geoprivacy": "obscured|private",
        "taxongeoprivacy": "obscured|private",
        "informationwithheld": "coordinate uncertainty increased",
    }
    signs += [site[mark].str.contains(f"(?i){word}") for mark, word in words.items() if mark in site]
    if "publicpositionalaccuracy" in site:
        signs.append(values.decimals(site["publicpositionalaccuracy"]) > OBSCURED_M)
    if accuracy_m is not None:
        signs.append(values.decimals(accuracy_m) > OBSCURED_M)
    return pl.select(pl.any_horizontal(signs)).to_series() if signs else None


def unread(site: SiteColumns) -> dict[str, str]:
    """The choices that a table makes for itself. An observation's licence is not that of its photo."""
    of_photos = any(mark in site for mark in ("photolicense", "imagelicense"))
    return {"license": ""} if any(mark in site for mark in _OF_OBSERVATIONS) and not of_photos else {}


def in_utc(site: SiteColumns, mapping: Mapping[str, str]) -> bool:
    """Whether times without an offset are instants."""
    if simplify(mapping["taken_at"]) == "capturedat" and any(mark in site for mark in _OF_MAPILLARY):
        return bool(site["capturedat"].str.contains("^[0-9]{12,13}$").all())
    return bool(re.search("(?i)utc|gmt", mapping["taken_at"] + mapping.get("time_of_day", "")))


def day_unknown(site: SiteColumns) -> Iterator[pl.Series]:
    """True where Flickr filled in the date taken from the upload, or knows only the month or year."""
    for mark in _DAY_UNKNOWN:
        if mark in site:
            yield site[mark].is_not_null() & values.booleans(site[mark]).fill_null(True)


def date_texts(site: SiteColumns, texts: pl.Series, mapping: Mapping[str, str]) -> pl.Series:
    """iNaturalist leaves the time empty where only the day is known. Darwin Core may give a span of it."""
    if simplify(mapping["taken_at"]) == "eventdate":
        span = texts.str.extract_groups(r"^([0-9-]{10})(T[^/]*)?/([0-9-]{10})?(?:T?[0-9]{2}:.*)?$").struct
        day, time, last_day = span.unnest()
        start = (day + time.fill_null("")).set((last_day != day).fill_null(False), None)
        return start.fill_null(texts)
    if simplify(mapping["taken_at"]) == "timeobservedat" and "observedon" in site:
        return values.present(texts).fill_null(site["observedon"])
    return texts


def complete(site: SiteColumns, photos: pl.DataFrame, accuracy_m: pl.Series | None) -> pl.DataFrame:
    """Adds links, licence names, coarse accuracies, and the hemispheres that EXIF keeps apart."""
    additions = [
        pl.when(site[mark].str.contains(side)).then(-pl.col(field).abs()).otherwise(field).alias(field)
        for field, mark, side in (("lat", "gpslatituderef", "^[Ss]"), ("lon", "gpslongituderef", "^[Ww]"))
        if mark in site
    ]
    if from_flickr := "secret" in site or "datetakengranularity" in site:
        page = pl.format("https://www.flickr.com/photos/{}/{}", "user_id", "photo_id")
        image = pl.format(
            "https://live.staticflickr.com/{}/{}_{}_q.jpg",
            pl.lit(site["server"]),
            "photo_id",
            pl.lit(site["secret"]),
        )
        additions += [pl.coalesce("url", page), pl.coalesce("thumbnail_url", image)]
    if photos["license"].count() and (
        from_flickr or photos["user_id"].str.contains("^[0-9]+@N[0-9]+$").any()
    ):
        additions.append(
            pl.col("license")
            .str.strip_suffix(".0")
            .replace_strict(FLICKR_LICENSES, default=pl.col("license"))
        )
    if accuracy_m is not None:
        coarse = pl.when(accuracy_m > VAGUE_M).then(CITY_ACCURACY).otherwise("accuracy")
        additions.append(coarse.cast(pl.Int64).alias("accuracy"))
    return photos.with_columns(additions)
