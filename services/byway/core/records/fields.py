"""The records that Byway takes, as one table of fields.

The frames' schemas, the limits, what a city's models receive, the reading of protobuf messages and the usual
column names in files all follow from `FIELDS`. A new optional field is one row here, and a field of the same
name in `records.proto`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

import polars as pl

DEFAULT_SOURCE = "default"
TAG_SEPARATOR = ";"
MAX_BATCH_RECORDS = 200_000
DAY_S = 86_400
# On Flickr's scale of 1 to 16, a geotag this coarse says that someone was in the city, not where.
CITY_ACCURACY = 11


class Clock(IntEnum):
    """How to read a photo's `taken_at`, which counts seconds from 1970-01-01 00:00."""

    CAMERA = 0  # the camera's own clock, never converted
    UTC = 1  # an instant, whose day is the city's own
    DATE = 2  # a day with no time of day


class Holds(Enum):
    """What a field holds, which decides its type and what becomes of a value that is out of bounds."""

    ID = auto()  # text that identifies: too long a one rejects the record
    TEXT = auto()  # free text, cut to its limit
    TAGS = auto()  # texts joined by TAG_SEPARATOR, cut to their limits
    LINK = auto()  # an http(s) address: anything else is dropped
    GEOMETRY = auto()  # an outline or line as WKT: anything else rejects the record
    NAMES = auto()  # a JSON object of names: anything else rejects the record
    COUNT = auto()  # an integer: one that is negative or huge rejects the record
    MOMENT = auto()  # seconds from 1970: one that cannot be right is dropped
    INTEGER = auto()
    NUMBER = auto()
    FLAG = auto()


_TYPES: dict[Holds, pl.DataType] = {
    Holds.COUNT: pl.Int64(),
    Holds.MOMENT: pl.Int64(),
    Holds.INTEGER: pl.Int64(),
    Holds.NUMBER: pl.Float64(),
    Holds.FLAG: pl.Boolean(),
}


@dataclass(frozen=True)
class Field:
    """One field of a record.

    `columns` are its usual names in files, in lower case and without punctuation: groups of names, from the
    surest down. With none, it goes by its own name. A file must have a column for each `required` field, and
    the user must settle a tie within a group. A `routed` field reaches the city's models.
    """

    holds: Holds
    columns: tuple[str, ...] = ()
    required: bool = False
    routed: bool = False

    @property
    def dtype(self) -> pl.DataType:
        return _TYPES.get(self.holds, pl.String())


_PERSON = (
    "userid owner ownerid nsid usernsid ownernsid userguid uid personid authorid photographerid observerid",
    "user person author photographer observer account accountid memberid flickrid",
    # In Darwin Core, the creator is whoever made the record, such as a museum.
    "recordedby",
    "creator",
    "username ownername userlogin login screenname ownerusername userscreenname authorname pathalias",
    "creatorid userkey userpk sequenceuserid",
    "creatorusername userusername authorusername",
)
_SUBJECT = Field(Holds.ID, (_PERSON[0], _PERSON[1] + " id", *_PERSON[2:]), required=True)
_LAT = Field(
    Holds.NUMBER,
    (
        "geometrylat",
        "lat latitude decimallatitude gpslatitude gpslat geolat geolatitude locationlatitude locationlat "
        "coordinateslat coordinateslatitude photolat photolatitude latdd latdeg latitudedeg",
        "y ycoord pointy",
        "computedgeometrylat geojsonlat",
    ),
    required=True,
    routed=True,
)
_LON = Field(
    Holds.NUMBER,
    (
        "geometrylon",
        "lon lng long longitude decimallongitude gpslongitude gpslon gpslng geolon geolng geolongitude "
        "locationlongitude locationlon locationlng coordinateslon coordinateslng coordinateslongitude "
        "photolon photolongitude londd londeg longitudedeg",
        "x xcoord pointx",
        "computedgeometrylon geojsonlon",
    ),
    required=True,
    routed=True,
)
# Withdraws the record with the same identity.
_DELETED = Field(Holds.FLAG)

FIELDS: dict[str, dict[str, Field]] = {
    "photos": {
        "user_id": Field(Holds.ID, _PERSON, required=True),
        "photo_id": Field(
            Holds.ID,
            (
                "photoid imageid pictureid mediaid postid postguid checkinid observationid gbifid",
                "id",
                "guid",
            ),
        ),
        "taken_at": Field(
            Holds.INTEGER,
            (
                "takenat datetaken taken takendate takentime timetaken datetimetaken datestaken takenon "
                "datetimeoriginal capturedat capturetime capturedate datecaptured phototakentime photodate "
                "phototime postcreatedate timeobservedat observedat eventdate checkintime shotdate",
                "observedon localtime localdatetime",
                "datetime timestamp utctime timeutc datetimeutc timestamputc utctimestamp",
                "date",
                "observationdate obsdt",
                "time",
            ),
            required=True,
        ),
        "clock": Field(Holds.INTEGER),
        "lat": _LAT,
        "lon": _LON,
        "title": Field(
            Holds.TEXT,
            ("title phototitle", "caption postbody commonname", "name", "vernacularname", "species"),
            routed=True,
        ),
        "tags": Field(
            Holds.TAGS, ("tags usertags hashtags taglist tagstag phototags", "keywords tag"), routed=True
        ),
        "accuracy": Field(Holds.INTEGER, ("accuracy geoaccuracy locationaccuracy",), routed=True),
        "views": Field(
            Holds.COUNT, ("views countviews viewcount viewscount numviews postviewscount",), routed=True
        ),
        "favorites": Field(
            Holds.COUNT,
            (
                "favorites favourites faves favs countfaves favoritecount favoritescount numfavorites",
                "likes likecount likescount postlikecount",
            ),
            routed=True,
        ),
        "comments": Field(
            Holds.COUNT,
            ("countcomments commentcount commentscount numcomments postcommentcount", "comments"),
            routed=True,
        ),
        "url": Field(Holds.LINK, ("url photopage pageurl", "photourl posturl permalink link"), routed=True),
        "thumbnail_url": Field(
            Holds.LINK,
            (
                "thumbnailurl thumbnail postthumbnailurl",
                "urlq",
                "urls",
                "urlm imageurl",
                "thumb256url fileurlth",
            ),
            routed=True,
        ),
        "license": Field(
            Holds.TEXT, ("photolicense imagelicense", "license licence licensename"), routed=True
        ),
        # The person's own column comes first to any of these names.
        "author": Field(
            Holds.TEXT,
            (
                "author photoauthor photocredit",
                "rightsholder",
                "ownername authorname photographername creatorname artist",
                "ownerrealname realname displayname nickname usernickname",
                "photographer creator",
                "username ownerusername authorusername creatorusername screenname userlogin",
            ),
            routed=True,
        ),
        "uploaded_at": Field(
            Holds.MOMENT,
            (
                "uploadedat dateupload dateuploaded uploaddate uploaded uploadtime dateposted datesposted "
                "postedat postpublishdate dateimported",
                "createdat created createdtime dateadded",
            ),
            routed=True,
        ),
        "revision": Field(Holds.INTEGER),
        "deleted": _DELETED,
    },
    "users": {
        "user_id": _SUBJECT,
        "location": Field(
            Holds.TEXT,
            (
                "location userlocation profilelocation homelocation home homecity residence",
                "city",
                "hometown",
                "country",
            ),
            required=True,
            routed=True,
        ),
        "deleted": _DELETED,
    },
    "friendships": {
        "user_id": Field(
            Holds.ID,
            (
                "userid user1 userid1 user1id usera source sourceid src from fromid fromuser fromnodeid "
                "node1 id1 follower followerid person1 persona",
                "user owner uid person personid nsid",
                "id",
            ),
            required=True,
        ),
        "friend_id": Field(
            Holds.ID,
            (
                "friendid user2 userid2 user2id userb target targetid dst to toid touser tonodeid node2 id2 "
                "followee followeeid contactid contactnsid friendnsid person2 personb",
                "friend contact",
            ),
            required=True,
        ),
        "deleted": _DELETED,
    },
    "labels": {
        "user_id": _SUBJECT,
        "city": Field(Holds.ID, ("city cityid cityname",), required=True),
        "familiar": Field(
            Holds.FLAG,
            ("familiar isfamiliar", "local islocal resident isresident", "label"),
            required=True,
            routed=True,
        ),
        "deleted": _DELETED,
    },
    "places": {
        "name": Field(Holds.ID, ("name placename", "title place sight poi label"), required=True),
        "lat": _LAT,
        "lon": _LON,
        "kind": Field(Holds.TEXT, ("kind", "category", "fclass", "type"), routed=True),
        "tags": Field(Holds.TAGS, routed=True),
        "geometry": Field(Holds.GEOMETRY, ("geometry", "wkt", "geom", "thegeom", "outline"), routed=True),
        "names": Field(Holds.NAMES, routed=True),
        "wikidata": Field(Holds.TEXT, routed=True),
        "wikipedia": Field(Holds.TEXT, routed=True),
        "website": Field(Holds.LINK, ("website", "contactwebsite", "homepage", "url"), routed=True),
        "opening_hours": Field(Holds.TEXT, ("openinghours", "hours"), routed=True),
        "deleted": _DELETED,
    },
}

SCHEMAS = {
    kind: pl.Schema({name: field.dtype for name, field in fields.items()}) for kind, fields in FIELDS.items()
}
# Stored places, as they are listed.
PLACE_LISTING = pl.Schema(
    {name: dtype for name, dtype in SCHEMAS["places"].items() if name != "deleted"} | {"source": pl.String()}
)


def holding(kind: str, *what: Holds) -> list[str]:
    """The names of a kind's fields that hold one of these things."""
    return [name for name, field in FIELDS[kind].items() if field.holds in what]


def routed(kind: str) -> dict[str, pl.DataType]:
    """The fields of a kind that reach the models, with their types."""
    return {name: field.dtype for name, field in FIELDS[kind].items() if field.routed}


def with_all(schema: Mapping[str, pl.DataType], frame: pl.DataFrame) -> pl.DataFrame:
    """Adds the columns of `schema` that `frame` lacks, as nulls."""
    given = set(frame.columns)
    return frame.hstack(
        [
            pl.Series(name, dtype=dtype).clear(frame.height)
            for name, dtype in schema.items()
            if name not in given
        ]
    )


def conform(kind: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Gives `frame` exactly the columns of its kind; those that it lacks are null."""
    given = with_all(SCHEMAS[kind], frame).to_dict()
    return pl.DataFrame([given[name].cast(dtype) for name, dtype in SCHEMAS[kind].items()])
