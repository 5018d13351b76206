"""The commands about visits, on a data folder, against `analyze()`."""

import io
import json

import polars as pl
import pytest
import shapely
from polars.testing import assert_frame_equal

from byway import Client
from byway.cli.main import main
from tests.spot.towns import CITY, TOWN
from tests.visits import resort
from tests.visits.resort import AFTER, BEFORE


@pytest.fixture(scope="module")
def stocked(tmp_path_factory, districts):
    folder = tmp_path_factory.mktemp("resort")
    resort.photos().write_csv(folder / "photos.csv")
    with Client(data_dir=folder / "data") as client:
        client.add_city(TOWN)
        client.send("places", resort.PLACES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BYWAY_DATA_DIR", str(folder / "data"))
        assert main(["import", str(folder / "photos.csv"), "--districts", str(districts)]) == 0
    return folder / "data"


@pytest.fixture
def command(byway, stocked, monkeypatch):
    monkeypatch.setenv("BYWAY_DATA_DIR", str(stocked))
    return lambda name, *arguments: byway(name, CITY, *arguments)


PERIODS = ("--before", BEFORE, "--after", AFTER)


def test_json_and_csv_hold_what_analyze_gives(command, planted):
    for words, expected in (
        (["districts"], planted.districts()),
        (["compare", *PERIODS], planted.compare(BEFORE, AFTER)),
        (["flows", "High Castle", "--who", "locals"], planted.flows("High Castle", who="locals")),
    ):
        text = command(*words, "--format", "json", "--limit", 0).out
        assert_frame_equal(pl.read_json(io.StringIO(text), schema=expected.schema), expected)
        table = pl.read_csv(io.StringIO(command(*words, "--format", "csv", "--limit", 2).out))
        assert (table.columns, table.height) == (expected.columns, 2)


def test_geojson_has_outlines_lines_and_points_with_a_readers_figures(command, stocked):
    def features(*words):
        return json.loads(command(*words, "--format", "geojson").out)["features"]

    west, _ = features("districts")
    drawn = shapely.geometry.shape(west["geometry"])
    assert drawn.symmetric_difference(resort.outline(*resort.DISTRICTS["Westend"])).area < 0.001 * drawn.area
    with Client(data_dir=stocked) as client:
        assert west["properties"] == client.districts(CITY, as_reader=True).row(0, named=True)
        assert west["properties"] != client.districts(CITY).row(0, named=True)
    assert {each["geometry"]["type"] for each in features("flows")} == {"LineString"}
    assert {each["geometry"]["type"] for each in features("compare", *PERIODS)} == {"Point"}


def test_the_tables_end_with_what_they_mean(command):
    compared = command("compare", *PERIODS)
    assert "Gems being discovered: Secret Garden." in compared.err
    assert "Secret Garden" in compared.out.splitlines()[1]
    assert "of the visitors' days outside them" in command("districts").err
    assert "Hill Chapel" in command("flows", "High Castle").out.splitlines()[1]


def test_a_spot_says_when_it_is_quiet_and_follows_a_filter(command):
    assert "is quietest on Tuesday; at 0" in (said := command("alternatives", "Old Cathedral").err)
    assert "No month is clearly quieter." in said
    whole, since = (
        command("spots", "--spot", "Old Cathedral", *more).out for more in ([], ["--since", 2018])
    )
    assert "Quiet days   Tuesday" in whole
    assert "No month stands out beyond chance." in whole
    assert "By year      2014: " in whole
    assert "By year      2018: " in since
    refused = command("spots", "--spot", "Old Cathedral", "--kind", "park")
    assert (refused.code, "--kind chooses among many" in refused.err) == (1, True)


def test_the_report_is_written_only_where_it_can_be(command, tmp_path):
    assert "Name a .html file" in command("report", "--out", tmp_path / "report.pdf").err
    assert "both periods" in command("report", "--out", tmp_path / "report.html", "--before", BEFORE).err
    assert not list(tmp_path.glob("report.*"))
    assert command("report", "--out", tmp_path / "report.html", *PERIODS).code == 0
    assert "From 2014–2016 to 2017–2019, Secret Garden" in (tmp_path / "report.html").read_text()


def test_a_hidden_place_leaves_no_trace_in_any_of_them(command, stocked):
    def told():
        with Client(data_dir=stocked) as client:
            frames = client.districts(CITY), client.compare(CITY, BEFORE, AFTER), client.flows(CITY)
            return "".join(each.write_json() for each in (*frames, client.crowding(CITY).places))

    assert "Hill Chapel" in told()
    assert command("curate", "Hill Chapel", "--hide").code == 0
    assert "Hill Chapel" not in told()
