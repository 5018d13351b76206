import polars as pl

from byway.sources.files.staging import Staging
from byway.sources.files.table import Options

SIZES = ("--photos", "2000", "--people", "300", "--friendships", "900")


def test_the_folder_imports_as_it_is_but_for_its_bad_rows_and_its_truth(byway, tmp_path_factory):
    out = tmp_path_factory.mktemp("simulated")
    assert byway("simulate", *SIZES, "--out", out).code == 0
    staging = Staging(tmp_path_factory.mktemp("scratch"), Options())
    staging.read("photos", out)
    read = {each.converter.kind: (each.good, each.rejected.total()) for each in staging.readings}
    assert read.keys() == {"photos", "users", "friendships", "places"}
    assert (read["photos"], read["friendships"]) == ((2000, 5), (900, 0))
    assert pl.read_csv(out / "truth.csv").columns == ["user_id", "city", "familiar"]


def test_the_places_keep_their_kind_and_japanese_name_through_an_import(byway, tmp_path_factory):
    out = tmp_path_factory.mktemp("simulated")
    assert byway("simulate", *SIZES, "--out", out).code == 0
    assert byway("import", out).code == 0
    temples = byway("spots", "Kyoto", "--kind", "temple", "--lang", "ja").out
    assert "清水寺" in temples
    assert "伏見稲荷大社" not in temples


def test_it_replaces_its_own_files_and_no_others(byway, tmp_path_factory):
    own, other = tmp_path_factory.mktemp("own"), tmp_path_factory.mktemp("other")
    assert [byway("simulate", *SIZES, "--out", own).code for _ in range(2)] == [0, 0]
    (other / "photos.csv").write_text("precious")
    for out in (other, other / "photos.csv"):
        refused = byway("simulate", *SIZES, "--out", out)
        assert refused.code != 0
        assert "--out" in refused.err
    assert (other / "photos.csv").read_text() == "precious"
