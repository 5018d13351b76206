"""The usual names of each field's column."""

import re
import unicodedata
from functools import lru_cache

# For each field, groups of names from the surest down. Two columns in one group are a tie that the user
# must settle. Names are written as `simplify` leaves them.
_PERSON = (
    "userid owner ownerid nsid usernsid ownernsid userguid uid personid authorid photographerid observerid",
    "user person author photographer observer creator account accountid memberid flickrid",
    "username ownername userlogin login screenname ownerusername userscreenname authorname pathalias "
    "recordedby",
)
_LAT = (
    "geometrylat",
    "lat latitude decimallatitude gpslatitude gpslat geolat geolatitude locationlatitude locationlat "
    "coordinateslat coordinateslatitude photolat photolatitude latdd latdeg latitudedeg",
    "y ycoord pointy",
)
_LON = (
    "geometrylon",
    "lon lng long longitude decimallongitude gpslongitude gpslon gpslng geolon geolng geolongitude "
    "locationlongitude locationlon locationlng coordinateslon coordinateslng coordinateslongitude photolon "
    "photolongitude londd londeg longitudedeg",
    "x xcoord pointx",
)
_DELETED = ("deleted",)

_NAMES: dict[str, dict[str, tuple[str, ...]]] = {
    "photos": {
        "user_id": _PERSON,
        "photo_id": (
            "photoid imageid pictureid mediaid postid postguid checkinid observationid gbifid",
            "id",
            "guid",
        ),
        "taken_at": (
            "takenat datetaken taken takendate takentime timetaken datetimetaken datestaken takenon "
            "datetimeoriginal capturedat capturetime capturedate datecaptured phototakentime photodate "
            "phototime postcreatedate timeobservedat observedat eventdate checkintime",
            "observedon localtime localdatetime",
            "datetime timestamp utctime timeutc datetimeutc timestamputc utctimestamp",
            "date",
            "time",
        ),
        "time_of_day": (),
        "lat": _LAT,
        "lon": _LON,
        "title": ("title phototitle", "postbody caption commonname", "name"),
        "tags": ("tags usertags hashtags taglist tagstag phototags", "keywords tag"),
        "accuracy": ("accuracy geoaccuracy locationaccuracy",),
        "accuracy_m": ("accuracym positionalaccuracy coordinateuncertaintyinmeters",),
        "views": ("views countviews viewcount viewscount numviews postviewscount",),
        "favorites": (
            "favorites favourites faves favs countfaves favoritecount favoritescount numfavorites",
            "likes likecount likescount postlikecount",
        ),
        "comments": ("countcomments commentcount commentscount numcomments postcommentcount", "comments"),
        "url": ("url photopage pageurl", "photourl posturl permalink link"),
        "thumbnail_url": ("thumbnailurl thumbnail postthumbnailurl", "urlq", "urls", "urlm imageurl"),
        "license": ("license licence licensename",),
        "revision": ("revision",),
        "deleted": _DELETED,
    },
    "users": {
        "user_id": (_PERSON[0], _PERSON[1] + " id", _PERSON[2]),
        "location": (
            "location userlocation profilelocation homelocation home homecity residence",
            "city",
            "hometown",
            "country",
        ),
        "deleted": _DELETED,
    },
    "friendships": {
        "user_id": (
            "userid user1 userid1 user1id usera source sourceid src from fromid fromuser fromnodeid "
            "node1 id1 follower followerid person1 persona",
            "user owner uid person personid nsid",
            "id",
        ),
        "friend_id": (
            "friendid user2 userid2 user2id userb target targetid dst to toid touser tonodeid node2 id2 "
            "followee followeeid contactid contactnsid friendnsid person2 personb",
            "friend contact",
        ),
        "is_friend": (),
        "deleted": _DELETED,
    },
    "labels": {
        "user_id": (_PERSON[0], _PERSON[1] + " id", _PERSON[2]),
        "city": ("city cityid cityname",),
        "familiar": ("familiar isfamiliar", "local islocal resident isresident", "label"),
        "deleted": _DELETED,
    },
    "places": {
        "name": ("name placename", "title place sight poi label"),
        "lat": _LAT,
        "lon": _LON,
        "deleted": _DELETED,
    },
}

GROUPS = {
    kind: {field: [frozenset(group.split()) for group in groups] for field, groups in fields.items()}
    for kind, fields in _NAMES.items()
}
REQUIRED = {
    "photos": ("user_id", "taken_at", "lat", "lon"),
    "users": ("user_id", "location"),
    "friendships": ("user_id", "friend_id"),
    "labels": ("user_id", "city", "familiar"),
    "places": ("name", "lat", "lon"),
}
# These say when a photo was put online, or may: they stand for the date taken only at the user's word.
UPLOAD_DATES = frozenset(
    {"dateupload", "dateuploaded", "uploaddate", "uploadedat", "uploaded", "uploadtime", "dateposted"}
    | {"datesposted", "postedat", "dateimported", "postpublishdate", "createdat", "created", "createdtime"}
)
FRIEND_FLAGS = frozenset(
    {"isfriend", "isfriends", "arefriends", "friend", "friends", "friendship", "connected", "isconnected"}
    | {"linked", "link", "edge", "follows", "iscontact", "exists"}
)
# These say what kind of friendship a row is, so false does not undo it.
FRIEND_QUALIFIERS = frozenset(
    {"family", "isfamily", "mutual", "ismutual", "reciprocal", "reciprocated", "ignored", "close", "directed"}
)
TIMES_OF_DAY = frozenset(
    {"time", "timeofday", "timetaken", "takentime", "phototime", "capturetime", "eventtime", "localtime"}
    | {"utctime", "timeutc", "checkintime"}
)


@lru_cache(maxsize=4096)
def simplify(name: str) -> str:
    """A name without case, spacing or punctuation: "Date Taken" and "date_taken" agree."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=4096)
def rank(kind: str, field: str, column: str) -> int | None:
    """How surely a column holds a field: 0 is surest, and None is not at all."""
    spellings = (simplify(column), simplify(re.sub(r"\(.*\)|\[.*\]", "", column)))
    groups = enumerate(GROUPS[kind][field])
    return next((place for place, group in groups if not group.isdisjoint(spellings)), None)
