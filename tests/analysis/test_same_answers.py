"""`analyze()` answers as the command line and the client do."""

import inspect
import json
import subprocess
import sys
from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from byway import Analysis, Client, analyze
from byway.errors import InvalidInput, NotFound


@pytest.fixture(scope="module")
def stored(kyoto, tmp_path_factory):
    with Client(data_dir=tmp_path_factory.mktemp("stored")) as client:
        client.add_city("Kyoto")
        for kind in ("users", "friendships", "places", "photos"):
            client.send(kind, getattr(kyoto, kind))
        yield client


def test_dresdens_spots_and_summary_are_those_of_the_command_line(real_data, byway):
    path = real_data / "dresden" / "photos.csv.gz"
    told = byway("import", path).err
    found = analyze(str(path))
    expected = pl.DataFrame(
        json.loads(byway("spots", "Dresden", "--format", "json").out), found.spots().schema
    )
    assert expected.height == 20
    assert_frame_equal(found.spots(limit=20), expected, rel_tol=0, abs_tol=1e-9)
    assert "17,858 photos, 21 set aside" in repr(found)
    assert repr(found).partition("Cities:")[0] in told


def test_spots_and_the_map_need_no_server_library_and_no_folder(kyoto, tmp_path, monkeypatch):
    kyoto.photos.write_parquet(tmp_path / "photos.parquet")
    monkeypatch.setenv("BYWAY_DATA_DIR", str(tmp_path / "data"))
    program = (
        "import sys, byway; found = byway.analyze(sys.argv[1]); assert found.spots().height; found.map();"
        "print(sorted({'grpc', 'kafka', 'pymongo', 'pandas', 'pyarrow'} & sys.modules.keys()))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "photos.parquet"], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("[]\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["photos.parquet"]


@pytest.mark.parametrize(
    ("question", "arguments", "options"),
    [
        ("spots", (), {}),
        ("spots", (), {"sort": "popularity", "limit": 5, "offset": 2}),
        ("spots", ("temple",), {"level": 2, "near": (35.01, 135.77), "distance_m": 9000}),
        ("spots", (), {"month": "November", "since": "2012"}),
        ("spots", (), {"method": "svm", "score": "contrast"}),
        ("cells", (), {"size_m": 400}),
        ("topics", ("t",), {}),
        ("users", ("temporal", 7), {"also_methods": ["svm"]}),
        ("users", (), {"all_methods": True}),
    ],
)
def test_each_frame_is_the_clients(analysis, stored, question, arguments, options):
    expected = getattr(stored, question)("Kyoto", *arguments, **options)
    assert expected.height
    assert_frame_equal(getattr(analysis, question)(*arguments, **options), expected, rel_tol=0, abs_tol=1e-6)


def test_a_period_may_be_a_year_or_a_date(analysis):
    expected = analysis.spots(since="2013", until="2014-06")
    assert not expected.equals(analysis.spots())
    assert analysis.spots(since=2013, until=datetime(2014, 6, 3)).equals(expected)


def test_each_message_is_the_clients(analysis, stored):
    busiest, person = analysis.spots(sort="popularity")["spot_id"][0], analysis.users()["user_id"][0]
    found, expected = analysis.alternatives(busiest), stored.alternatives("Kyoto", busiest)
    assert found.spots.height
    assert_frame_equal(found.spots, expected.spots)
    assert found.quieter_months == expected.quieter_months
    assert analysis.spot(busiest).reason == stored.spot("Kyoto", busiest).reason
    assert analysis.spot_list().about.evidence == stored.spot_list("Kyoto").about.evidence
    assert analysis.user(person).reasons == stored.user("Kyoto", person).reasons


def test_shared_methods_take_the_same_arguments():
    shared = [name for name in vars(Analysis) if not name.startswith("_") and hasattr(Client, name)]
    assert {"spots", "spot", "alternatives", "users"} <= set(shared)
    for name in shared:
        ours, theirs = (
            [
                each
                for each in inspect.signature(getattr(kind, name)).parameters
                if each not in ("city", "wait", "boundaries")
            ]
            for kind in (Analysis, Client)
        )
        assert ours == theirs, name


def test_the_evaluation_is_the_commands_and_has_its_curves(kyoto, byway, tmp_path):
    kyoto.write(tmp_path)
    byway("import", tmp_path / "photos.csv")
    truths = "--truth", tmp_path / "truth.csv", "--spot-truth", tmp_path / "spot_truth.csv"
    printed = json.loads(byway("evaluate", "Kyoto", *truths, "--format", "json").out)
    found = analyze(tmp_path / "photos.csv").evaluate(kyoto.truth, kyoto.spot_truth.lazy())
    for section, figure in (("methods", "auc"), ("spots", "best_f")):
        expected = [row[figure] for row in printed if row["section"] == section]
        assert found.tables[section][figure].to_list() == pytest.approx(expected)
    roc = found.curves.filter(section="methods", chart="ROC, everyone", line="fused")
    area = (roc["x"].diff() * (roc["y"] + roc["y"].shift()) / 2).sum()
    assert area == pytest.approx(found.tables["methods"].filter(method="fused")["auc"].item())
    assert "<polyline" in found.save(tmp_path / "report.html").read_text()


def test_the_floors_and_the_vocabulary_follow_the_settings(kyoto, analysis, monkeypatch, tmp_path):
    assert analysis.spots(level=3)["people"].min() < 12
    monkeypatch.setenv("BYWAY_MIN_PEOPLE", "12")
    assert analyze(kyoto.photos).spots(level=3)["people"].min() >= 12
    monkeypatch.setenv("BYWAY_VOCABULARY", str(tmp_path / "missing.toml"))
    with pytest.raises(InvalidInput, match=r"missing\.toml"):
        analyze(kyoto.photos).spots()


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"month": "Smarch"}, InvalidInput, "no month 'Smarch'"),
        ({"colour": "red"}, InvalidInput, "'colour' is unknown. Choose from .*month"),
        ({"level": "three"}, InvalidInput, "level='three'"),
        ({"near": 35.0}, InvalidInput, "2 numbers for near"),
        ({"method": "guess"}, InvalidInput, "no method 'guess'"),
        ({"city": "Paris"}, NotFound, "does not cover 'Paris'. Ask about Kyoto"),
    ],
)
def test_a_bad_question_is_told_its_cause(analysis, options, error, cause):
    with pytest.raises(error, match=cause):
        analysis.spots(**options)


def test_an_extracts_places_give_the_commands_spots_whatever_their_source(real_data, byway):
    photos, extract = real_data / "dresden" / "photos.csv.gz", real_data / "dresden" / "places.osm.pbf"
    byway("import", photos, "--places", extract)
    expected = [spot["name"] for spot in json.loads(byway("spots", "Dresden", "--format", "json").out)]
    found = analyze(photos, places={"osm": extract})
    assert found.spots(limit=20)["name"].to_list() == expected
    assert analyze(photos).spots(limit=20)["name"].to_list() != expected
    assert "has no places" in repr(analyze(photos)) and "has no places" not in repr(found)
