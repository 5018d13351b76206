"""`byway import`, end to end on an embedded Byway."""

import csv
import json

import polars as pl
import pytest

from byway import Client
from byway.errors import NotFound
from tests.sources.files.reading import CLEAN, INPUTS, table

REFUSED = INPUTS / "refused"


def answers(byway):
    people = csv.DictReader(byway("users", "Kyoto", "--format", "csv", "--limit", 0).out.splitlines())
    spots = json.loads(byway("spots", "Kyoto", "--format", "json", "--limit", 0).out)
    return (
        [(row["user_id"], int(row["photos"]), int(row["days"])) for row in people],
        sorted((spot["lat"], spot["lon"], spot["people"], spot["photos"]) for spot in spots),
    )


def test_every_form_of_the_table_gives_the_same_people_and_spots(byway, monkeypatch, tmp_path):
    first = byway("import", CLEAN)
    assert (first.code, first.out) == (0, "")
    assert "Cities: Kyoto 100% (new)" in first.err
    people, spots = answers(byway)
    assert sorted(people[:6]) == [(f"100{number}@N0{number}", 8, 8) for number in range(6)]
    assert [person[1:] for person in people[6:]] == [(4, 2)] * 10
    assert spots

    assert "Cities: Kyoto 100%\n" in byway("import", CLEAN).err
    assert answers(byway) == (people, spots)

    for path in sorted(set((INPUTS / "same").iterdir()) - {CLEAN}):
        monkeypatch.setenv("BYWAY_DATA_DIR", str(tmp_path / path.stem))
        assert byway("import", path).code == 0
        assert answers(byway) == (people, spots), path.name


def test_the_rows_set_aside_are_written_on_request(byway, tmp_path):
    aside = tmp_path / "aside.csv"
    outcome = byway("import", INPUTS / "same" / "six-bad-rows.csv", "--set-aside", aside, "--dry-run")
    assert "88 photos, 6 set aside" in outcome.err
    assert pl.read_csv(aside)["photo_id"].to_list() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    "path", sorted(set(REFUSED.iterdir()) - {REFUSED / "not-photos.csv"}), ids=lambda path: path.name
)
def test_one_refused_file_stores_nothing_of_the_whole_import(byway, path):
    outcome = byway("import", CLEAN, path)
    assert outcome.code != 0
    assert path.name in outcome.err
    assert "--column" in outcome.err or "--date-order" in outcome.err
    assert not byway.data_dir.exists()


def test_a_dry_run_reports_and_creates_no_data_folder(byway):
    outcome = byway("import", CLEAN, "--dry-run")
    assert outcome.code == 0
    assert "88 rows read: 88 photos" in outcome.err
    assert "Kyoto 100%" in outcome.err
    assert not byway.data_dir.exists()


def test_mirrored_coordinates_stop_the_import_unless_their_area_is_named(byway, write):
    path = write(
        table().with_columns(lat=pl.col("lat").cast(float) + 5.7, lon=pl.col("lon").cast(float) - 61.8)
    )
    refused = byway("import", path, "--dry-run")
    assert refused.code != 0
    assert "--column lon=-lon" in refused.err
    assert "Steppe 100% (new)" in byway("import", path, "--dry-run", "--area", "Steppe").err


def test_an_unrelated_file_that_numbers_its_people_alike_needs_a_source(byway, write):
    kyoto = table().with_columns(pl.col("user_id").rank("dense"))
    dresden = kyoto.with_columns(
        pl.col("taken_at").str.replace("201[89]", "2015"),
        pl.col("lat").cast(float) + 16.03,
        pl.col("lon").cast(float) - 122.02,
    )
    for part in (kyoto.gather_every(2), kyoto.gather_every(2, offset=1), kyoto):
        assert byway("import", write(part), "--no-wait").code == 0
    refused = byway("import", write(dresden), "--no-wait")
    assert refused.code != 0
    assert "--source NAME" in refused.err
    assert byway("import", write(dresden), "--source", "saxony", "--no-wait").code == 0
    sources = json.loads(byway("sources", "--format", "json").out)
    assert {source["name"]: source["photos"] for source in sources} == {"default": 88, "saxony": 88}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Name a file"),
        (["absent.csv"], "no file or folder absent.csv"),
        ([CLEAN, "--encoding", "klingon"], "not an encoding"),
        ([CLEAN, "--source", "a b"], "cannot name a source"),
        ([CLEAN, "--set-aside", CLEAN], "would overwrite"),
    ],
)
def test_a_wrong_option_gets_one_clear_error(byway, arguments, cause):
    outcome = byway("import", *arguments)
    assert outcome.code != 0
    assert cause in outcome.err


def stored(byway):
    [source] = json.loads(byway("sources", "--format", "json").out)
    return source


def test_a_burst_counts_the_same_however_often_it_is_imported_and_whatever_was_stored(byway, write):
    path = INPUTS / "more" / "same-moment-different-url.csv"
    rows = pl.read_csv(path).select("taken", "lat", "lon", "title", "url", user_id="owner")
    # Sent as they are, the rows are stored as they were before an import told them apart.
    with Client() as client:
        client.send("photos", rows.rename({"taken": "taken_at"}))
    assert stored(byway)["photos"] == rows.n_unique(["user_id", "taken", "lat", "lon"]) < 20
    moved = rows.reverse().with_columns(pl.col("url").str.replace("photos", "cdn"))
    for version in (path, path, write(moved)):
        assert byway("import", version, "--no-wait").code == 0
        assert stored(byway)["photos"] == 20
    with Client() as client:
        client.send("photos", rows, source="frame", different_people=True)
        assert client.sources()["photos"].to_list() == [20, 20]


def test_the_homes_in_a_photo_file_are_stored(byway):
    assert byway("import", INPUTS / "more" / "home-column.csv", "--no-wait").code == 0
    assert stored(byway)["users"] == 5


@pytest.mark.parametrize(
    ("step", "outcome"),
    [
        ("byway.client.Client.cities", "Nothing was stored"),
        ("byway.assembly.folder.folder.Folder.load", "Part of the import may be"),
        ("byway.client.Client.wait", "Every record is stored"),
    ],
)
def test_ctrl_c_says_what_is_stored(byway, monkeypatch, step, outcome):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr(step, interrupt)
    interrupted = byway("import", CLEAN)
    assert (interrupted.code, f"Interrupted. {outcome}" in interrupted.err) == (130, True)


def test_cities_are_counted_whether_or_not_they_are_tracked(byway):
    kyoto = table().cast({"lat": float, "lon": float})
    dresden = kyoto.head(60).with_columns(
        pl.col("photo_id") + "d", pl.col("lat") + 16.03, pl.col("lon") - 122.02
    )
    alone = kyoto.head(8).with_columns(pl.col("photo_id") + "s", user_id=pl.lit("1"), lat=-33.87, lon=151.21)
    with Client() as client:
        client.send("photos", pl.concat([kyoto, dresden, alone]))
        with pytest.raises(NotFound, match="add_city"):
            client.spots("Kyoto")
        client.add_city("Kyoto")
    listed = byway("cities", "--format", "json")
    assert [(city["id"], city["photos"], city["people"]) for city in json.loads(listed.out)] == [
        ("kyoto", 88, 16)
    ]
    assert "Dresden (60 photos)" in listed.err
    assert json.loads(byway("cities", "--untracked", "--format", "json").out) == [
        {"id": "dresden", "name": "Dresden", "photos": 60, "people": dresden["user_id"].n_unique()}
    ]
