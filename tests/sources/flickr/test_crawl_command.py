import json

import pytest

from byway.sources.flickr import api
from scripts.generate_reference import ROOT
from tests.sources.flickr.server import KEY


@pytest.fixture(autouse=True)
def two_people(server, monkeypatch):
    monkeypatch.setattr(api, "CALL_INTERVAL_S", 0)
    server.add("1@N01", 3)
    server.add("2@N01", 2)
    server.homes["1@N01"] = "Kyoto"
    server.contacts["1@N01"] = ["2@N01"]


def photos_by_person(byway):
    return {
        row["user_id"]: row["photos"] for row in json.loads(byway("users", "Kyoto", "--format", "json").out)
    }


def test_a_crawl_stops_at_its_budget_resumes_and_imports(byway, out):
    stopped = byway("crawl", "Kyoto", "--out", out, "--budget", "2")
    assert (stopped.code, "budget is spent" in stopped.err) == (0, True)
    assert byway("import", out).code == 0
    finished = byway("crawl", "京都", "--out", out)
    assert "complete" in finished.err
    assert KEY not in stopped.out + stopped.err + finished.out + finished.err
    assert byway("import", out).code == 0
    assert photos_by_person(byway) == {"1@N01": 3, "2@N01": 2}


def test_a_crawl_prints_what_its_page_shows(byway, out, monkeypatch):
    monkeypatch.chdir(out)
    printed = byway("crawl", "Kyoto", "--out", "kyoto").err.replace(
        "Crawling Kyoto, at one call a second...\n", ""
    )
    assert f"```text\n{printed}```" in (ROOT / "docs/crawl.md").read_text()


def test_polling_needs_no_import(byway, out):
    assert byway("crawl", "Kyoto", "--out", out, "--poll", "1", "--budget", "7").code == 0
    assert photos_by_person(byway) == {"1@N01": 3, "2@N01": 2}


def test_a_missing_key_is_named(byway, out, monkeypatch):
    monkeypatch.delenv("BYWAY_FLICKR_KEY")
    refused = byway("crawl", "Kyoto", "--out", out)
    assert refused.code != 0
    assert "BYWAY_FLICKR_KEY" in refused.err


def test_an_unknown_city_costs_no_call(byway, out, server):
    refused = byway("crawl", "Kyotto", "--out", out)
    assert refused.code != 0
    assert "Did you mean Kyoto" in refused.err
    assert not server.queries
