"""`byway map` and `byway demo`."""

from pathlib import Path

import httpx
import pytest

from tests.gateway.town import running


@pytest.fixture
def in_town(byway, town, monkeypatch):
    monkeypatch.setenv("BYWAY_DATA_DIR", str(town.settings.data_dir))
    monkeypatch.setenv("BYWAY_BASEMAP", "off")
    return byway


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Testville", "--out", "photos.csv"], "Name a .html file"),
        (["Testville", "--out", "missing/map.html"], "folder that exists"),
        (["Testville", "volcano", "--out", "map.html"], "Try: "),
        (["Testville", "--lang", "en"], "--lang is for a file"),
        (["Nowhere At All", "--out", "map.html"], "Nowhere At All"),
    ],
)
def test_a_map_that_cannot_be_saved_says_why_and_writes_nothing(
    in_town, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    outcome = in_town("map", *arguments)
    assert outcome.code != 0
    assert cause in outcome.err
    assert not Path(arguments[-1]).exists()


def test_map_serves_the_city_until_it_is_stopped(in_town):
    with running("map", "Testville", "紅葉") as address:
        root, view = address.split("#")
        assert view == "city=testville&topic=%E7%B4%85%E8%91%89"
        assert (
            httpx.get(f"{root}api/cities/testville/spots?topic=紅葉", trust_env=False, timeout=60).json()[
                "total"
            ]
            == 2
        )
