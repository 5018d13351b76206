"""A Flickr account export: one `photo_<id>.json` for each photo, beside `account_profile.json`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from byway.sources.files.formats.json_stream import DECODER
from byway.sources.files.formats.objects import Row, batches_of, flatten
from byway.sources.files.formats.opening import File, reading
from byway.sources.files.table import FAULT, Table

_PROFILE = "account_profile.json"
_KEPT = (
    "id",
    "name",
    "date_taken",
    "tags",
    "count_views",
    "count_faves",
    "count_comments",
    "photopage",
    "license",
)


def split_exports(name: str, files: Sequence[File]) -> tuple[list[Table], list[File]]:
    """The exported photos among `files` as one table, and the files that belong to no export."""
    photos = [file for file in files if _is_photo(file)]
    if not photos:
        return [], list(files)
    profiles = {_folder(file): _read(file) for file in files if file.plain_name.name == _PROFILE}
    # A large export comes in parts, and only one of them holds the profile.
    only_owner = next(iter(profiles.values())) if len(profiles) == 1 else {}

    def rows() -> Iterator[Row]:
        for file in photos:
            yield _row(_read(file), profiles.get(_folder(file), only_owner))

    folders = {_folder(file) for file in photos} | set(profiles)
    others = [file for file in files if _folder(file) not in folders or file.plain_name.suffix != ".json"]
    table = Table(name, "Flickr account export", "photo", lambda: batches_of(name, enumerate(rows(), 1)))
    return [table], others


def _is_photo(file: File) -> bool:
    return bool(re.fullmatch(r"photo_[0-9]+\.json", file.plain_name.name)) and "photopage" in _read(file)


def _folder(file: File) -> PurePosixPath:
    return PurePosixPath(file.name).parent


def _read(file: File) -> dict[str, Any]:
    with reading(file.name), file.text("utf-8-sig") as text:
        content = text.read()
    try:
        value = DECODER.decode(content)
    except ValueError, RecursionError:
        return {"photopage": None, FAULT: "not valid JSON"}
    return value if isinstance(value, dict) else {}


def _row(photo: dict[str, Any], profile: dict[str, Any]) -> Row:
    geo = photo.get("geo")
    if isinstance(geo, list):
        geo = next(iter(geo), None)
    geo = geo if isinstance(geo, dict) else {}
    page_owner = re.search(r"/photos/([^/]+)/", str(photo.get("photopage")))
    record = {key: photo.get(key) for key in (*_KEPT, FAULT)} | {
        "owner": profile.get("nsid") or (page_owner[1] if page_owner else None),
        "rightsholder": profile.get("screen_name"),
        "ispublic": None if FAULT in photo else photo.get("privacy") == "public",
        "latitude": _degrees(geo.get("latitude")),
        "longitude": _degrees(geo.get("longitude")),
        "accuracy": geo.get("accuracy"),
    }
    return flatten(record)


def _degrees(value: Any) -> Any:
    """Whole numbers count millionths of a degree."""
    return int(value) / 1e6 if re.fullmatch(r"-?[0-9]{1,12}", str(value)) else value
