import bz2
import gzip
import io
import json
import lzma
import shutil
import sys
import zipfile
from compression import zstd

import polars as pl
import pytest
import shapely
import xlsxwriter

from byway.core.records.fields import Clock
from byway.sources.files.formats import json_rows, json_stream
from tests.sources.files.reading import CLEAN, EXPECTED, EXPECTED_TAGS, ROWS, read, refusal, table

LINES = [json.dumps(row) for row in ROWS]
TYPED = pl.read_csv(CLEAN, try_parse_dates=True)


def feature(row):
    point = {"type": "Point", "coordinates": [float(row["lon"]), float(row["lat"]), 50]}
    properties = {key: row[key] for key in ("user_id", "taken_at", "tags")}
    return {"type": "Feature", "id": int(row["photo_id"]), "geometry": point, "properties": properties}


def document(row):
    point = {"type": "Point", "coordinates": [row["lon"], row["lat"]]}
    wrapped = {"photo_id": {"$numberLong": row["photo_id"]}, "taken_at": {"$date": row["taken_at"]}}
    return wrapped | {"user_id": row["user_id"], "tags": row["tags"], "location": point}


JSON_FORMS = {
    "MongoDB documents": "\n".join(json.dumps(document(row)) for row in ROWS),
    "a list": json.dumps(ROWS),
    "indented": json.dumps({"meta": {"count": 88}, "result": {"items": ROWS}}, indent=2),
    "a list with a record on each line": "[\n" + ",\n".join(LINES) + "\n]",
    "pages": json.dumps([{"data": ROWS[:50]}, {"data": ROWS[50:]}]),
    "a page on each line": json.dumps({"data": ROWS[:50]}) + "\n" + json.dumps({"data": ROWS[50:]}),
    "keyed by id": json.dumps({row["photo_id"]: row for row in ROWS}),
    "lines": "\n\n".join(LINES),
    "a JSONP call": f"jsonFlickrApi({json.dumps({'photos': {'photo': ROWS}})})",
    "tags as lists": json.dumps([row | {"tags": row["tags"].split(";")} for row in ROWS]),
    "GeoJSON": json.dumps({"type": "FeatureCollection", "features": [feature(row) for row in ROWS]}),
    "GeoJSON lines": "\n".join(json.dumps(feature(row)) for row in ROWS),
}


@pytest.mark.parametrize("window", [400, json_stream.MAX_ROW_CHARS])
@pytest.mark.parametrize("form", JSON_FORMS)
def test_json_records_are_found_however_they_are_wrapped_and_windowed(write, monkeypatch, form, window):
    monkeypatch.setattr(json_stream, "MAX_ROW_CHARS", window)
    result = read(write(JSON_FORMS[form], "export"))
    assert (result.rows(), result.column("tags"), result.rejected) == (EXPECTED, EXPECTED_TAGS, {})


def test_a_broken_json_line_costs_only_itself(write):
    result = read(write("\n".join(["// exported today", *LINES, LINES[0][:30]]), "photos.jsonl"))
    assert (result.rows(), result.rejected) == (EXPECTED, {"not valid JSON": [1, 90]})


def test_a_json_document_that_is_cut_short_is_refused_with_the_line(write):
    assert "at line 47" in refusal(write("[\n" + ",\n".join(LINES[:46])[:-20], "photos.json"))


def test_a_poor_json_record_is_set_aside_and_not_lost(write):
    assert read(write([{"photo_id": 1}, *ROWS], "photos.json")).rejected == {"no user": [1]}


def test_json_with_an_object_for_each_column_is_refused_with_the_fix(write):
    by_column = {cells.name: dict(enumerate(cells)) for cells in table()}
    assert 'orient="records"' in refusal(write(by_column, "photos.json"))


def test_json_with_unknown_keys_is_never_read_in_part(write, monkeypatch):
    monkeypatch.setattr(json_rows, "BATCH_ROWS", 10)
    pairs = [{"ego": number, "alter": number + 1} for number in range(30)]
    for content in (dict(enumerate(pairs)), pairs):
        path = write(content, "pairs.json")
        assert "--column FIELD=NAME" in refusal(path, kind="friendships")
        assert (
            len(read(path, kind="friendships", columns=["user_id=ego", "friend_id=alter"]).rows("user_id"))
            == 30
        )


def test_half_an_emoji_costs_only_itself(write):
    assert read(write([ROWS[0] | {"title": "Maples \ud83c"}], "a.json")).column("title") == ["Maples ?"]


def test_deep_nesting_is_refused(write):
    assert "nested over 16 levels" in refusal(write("[" * 100_000, "photos.json"))


def test_a_long_numeric_id_in_json_keeps_every_digit(write):
    assert read(write([ROWS[0] | {"user_id": 2**63 + 1}], "a.json")).column("user_id") == [str(2**63 + 1)]


def test_parquet_gives_its_typed_columns_and_lists(tmp_path):
    TYPED.with_columns(pl.col("tags").str.split(";")).write_parquet(tmp_path / "photos")
    result = read(tmp_path / "photos")
    assert (result.rows(), result.column("tags")) == (EXPECTED, EXPECTED_TAGS)


def test_arrow_is_read_as_a_file_or_a_stream_with_tags_that_are_objects(tmp_path):
    tags = pl.col("tags").str.split(";").list.eval(pl.struct(author=pl.lit("aki"), raw=pl.element()))
    TYPED.with_columns(tags).write_ipc(tmp_path / "file", compression="zstd")
    TYPED.with_columns(tags).write_ipc_stream(tmp_path / "stream")
    result = read(tmp_path / "file", tmp_path / "stream")
    assert (result.rows(), result.column("tags")) == (EXPECTED * 2, EXPECTED_TAGS * 2)


def test_geoparquet_gives_its_points_and_a_zoned_time_is_an_instant(tmp_path):
    points = pl.Series(shapely.to_wkb(shapely.points(TYPED["lon"], TYPED["lat"])).tolist())
    in_tokyo = pl.col("taken_at").dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo")
    TYPED.drop("lat", "lon").with_columns(in_tokyo, geometry=points).write_parquet(tmp_path / "a.parquet")
    result = read(tmp_path / "a.parquet")
    assert (result.rows(), set(result.column("clock"))) == (EXPECTED, {Clock.UTC})


def test_a_workbook_gives_the_table_below_a_title_and_passes_over_other_sheets(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write_column(0, 0, ["About", "Invented photos"])
        sheet = book.add_worksheet("Photos")
        sheet.write("A1", "Kyoto")
        TYPED.with_columns(pl.col("user_id").replace("1015@N06", None)).write_excel(
            book, sheet, position="B3"
        )
    result = read(tmp_path / "book.xlsx")
    assert (result.rows(), result.rejected) == (EXPECTED[:84], {"no user": [88, 89, 90, 91]})
    assert "sheet Notes" in result.summary.splitlines()[-1]


def test_a_workbook_joins_its_dates_and_times(tmp_path):
    taken = pl.col("taken_at").dt
    TYPED.with_columns(date=taken.date(), time=taken.time()).drop("taken_at").write_excel(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").rows() == EXPECTED


def test_long_ids_in_a_workbook_are_read_only_if_they_were_kept_as_text(tmp_path):
    long_ids = TYPED.with_columns(pl.col("user_id").rank("dense").cast(pl.Int64) + 10**18)
    long_ids.write_excel(tmp_path / "numbers.xlsx")
    long_ids.cast({"user_id": pl.String}).write_excel(tmp_path / "text.xlsx")
    assert "user_id rounded by a spreadsheet" in refusal(tmp_path / "numbers.xlsx")
    assert len(set(read(tmp_path / "text.xlsx").column("user_id"))) == 16


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_compression_is_known_by_content(write, compress):
    assert read(write(compress(CLEAN.read_bytes()), "download")).rows() == EXPECTED


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_folder_or_archive_gives_each_table_by_its_name(write, tmp_path, packing):
    write(table().head(50), "data/2018/a.csv")
    write(gzip.compress(json.dumps(ROWS[50:]).encode()), "data/b.json.gz")
    write("1000@N00 1001@N01\n", "data/friends.txt")
    write("user_id,location\n1000@N00,Kyoto\n", "data/users.csv")
    write("About these photos\nThey are invented.\n", "data/README.txt")
    write(b"\xff\xd8\xff", "data/picture.jpg")
    write(b"\0\5\x16\7", "data/__MACOSX/._a.csv")
    folder = tmp_path / "data"
    result = read(shutil.make_archive(tmp_path / "packed", packing, folder) if packing else folder)
    assert result.by_kind["photos"]["photo_id"].to_list() == [row[0] for row in EXPECTED]
    assert result.by_kind["friendships"].rows() == [("1000@N00", "1001@N01", False)]
    assert result.by_kind["users"].rows() == [("1000@N00", "Kyoto", False)]
    assert result.summary.splitlines()[-1].endswith("README.txt")


def test_one_bad_photo_in_a_folder_of_one_photo_files_costs_only_itself(write, tmp_path):
    for number, row in enumerate([*ROWS[:3], ROWS[3] | {"lat": ""}]):
        write(row, f"photos/{number}.json")
    result = read(tmp_path / "photos")
    assert (result.rows(), result.rejected) == (EXPECTED[:3], {"no coordinates": [1]})


def test_standard_input_is_read_like_a_file(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.read_bytes()))))
    assert read("-").rows() == EXPECTED


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("inner.zip", content)
    return buffer.getvalue()


UNREADABLE = {
    "a cut gzip file": (gzip.compress(CLEAN.read_bytes())[:-40], "Check that it is whole"),
    "a cut zstd file": (zstd.compress(CLEAN.read_bytes())[:-40], "Check that it is whole"),
    "a picture": (b"\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\0\0", "in no format that Byway reads"),
    "a cut zip file": (zipped(b"x" * 500)[:200], "Check that it is whole"),
    "a cut Parquet file": (b"PAR1" + bytes(100), "not a readable Parquet file"),
    "a cut workbook": (b"\xd0\xcf\x11\xe0" + bytes(100), "not a readable spreadsheet"),
    "zips in zips": (zipped(zipped(zipped(zipped(b"x")))), "packed over 3 levels deep"),
    "a web page": (b"<!doctype html><title>Sign in</title>", "XML or HTML"),
}


@pytest.mark.parametrize("form", UNREADABLE)
def test_an_unreadable_file_is_refused_with_the_cause(write, form):
    content, cause = UNREADABLE[form]
    assert cause in refusal(write(content))
