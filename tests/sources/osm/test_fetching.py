"""`byway places`, against a stand-in for Overpass on loopback."""

import csv
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest

from byway import Client
from byway.errors import Unavailable
from byway.geo.cities import circle
from byway.sources.osm import overpass as calls
from byway.sources.osm.fetching import source_of
from tests.sources.osm.village import LAT, LON, Map, at, village

HINT = "`byway places Village --fetch`"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["data"][0]
        self.server.asked.append((self.headers["User-Agent"], query))
        status, text, missing_bytes = self.server.answer
        self.send_response(status)
        self.send_header("Content-Length", str(len(text.encode()) + missing_bytes))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def overpass(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.answer = [], (200, village().overpass(), 0)
        monkeypatch.setenv("BYWAY_OVERPASS_URL", f"http://127.0.0.1:{server.server_port}/api/interpreter")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def byway(byway):
    assert byway("cities", "add", "Village", f"--center={LAT},{LON}", "--radius-km", 5).code == 0
    return byway


def listed(byway):
    rows = csv.DictReader(byway("places", "Village", "--limit", 0, "--format", "csv").out.splitlines())
    return [(row["name"], row["source"]) for row in rows]


def inns(*names):
    town = Map()
    for name in names:
        town.node(at(ord(name), 0), name=name, amenity="pub")
    return 200, town.overpass(), 0


def test_one_query_for_the_citys_bounds_stores_its_places(byway, overpass):
    result = byway("places", "Village", "--fetch", "--limit", 2)
    assert result.code == 0
    assert [line.split("  ")[0] for line in result.out.splitlines()] == ["name", "Circus", "High Street"]
    assert "Stored 11 places" in result.err and "© OpenStreetMap contributors" in result.err
    assert len(listed(byway)) == 11
    [(agent, query)] = overpass.asked
    assert agent.startswith("Byway/")
    box = map(float, re.search(r"\[bbox:(.*?)\]", query)[1].split(","))
    assert list(box) == pytest.approx([*at(-7000, -7000)[::-1], *at(7000, 7000)[::-1]], abs=1e-4)


def test_fetching_again_replaces_what_was_fetched_and_no_list(byway, overpass, tmp_path):
    lon, lat = at(ord("A"), 0)
    (tmp_path / "own.csv").write_text(f"name,lat,lon\nA,{lat},{lon}\n")
    assert byway("import", "--places", tmp_path / "own.csv").code == 0
    for answer in (inns("A", "B"), inns("B", "C")):
        overpass.answer = answer
        result = byway("places", "Village", "--fetch")
    assert "removed 1 " in result.err
    assert listed(byway) == [("A", "default"), ("B", "overpass-village"), ("C", "overpass-village")]


def test_a_failure_halfway_loses_no_place_and_the_next_fetch_finishes_the_job(byway, overpass, monkeypatch):
    overpass.answer = inns("A", "B")
    byway("places", "Village", "--fetch")
    overpass.answer, send, sent = inns("B", "C"), Client.send, []

    def send_once(*arguments):
        if sent:
            raise Unavailable("The server has gone.")
        sent.append(send(*arguments))
        return sent[0]

    with monkeypatch.context() as patch:
        patch.setattr(Client, "send", send_once)
        assert byway("places", "Village", "--fetch").code == 1
    assert [name for name, _ in listed(byway)] == ["A", "B", "C"]
    byway("places", "Village", "--fetch")
    assert [name for name, _ in listed(byway)] == ["B", "C"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, village().overpass(remark="runtime error: Query timed out."), 0), "gave up: runtime error"),
        ((200, "<!DOCTYPE html><p>The server is probably too busy.</p>", 0), "a web page"),
        ((200, village().overpass()[:-500], 0), "not valid JSON"),
        ((200, village().overpass(), 500), "broke off its answer"),
        ((200, Map().overpass(), 0), "has no named place"),
        ((429, "<html></html>", 0), "too many requests from this address (HTTP 429)"),
        ((504, "<html></html>", 0), "is too busy (HTTP 504)"),
    ],
    ids=["remark", "page", "short", "dropped", "empty", "429", "504"],
)
def test_anything_but_a_whole_answer_changes_nothing_and_names_the_next_step(byway, overpass, answer, cause):
    overpass.answer = inns("A")
    byway("places", "Village", "--fetch")
    overpass.answer = answer
    result = byway("places", "Village", "--fetch")
    assert result.code == 1 and cause in result.err and "Nothing was stored. Try again" in result.err
    assert listed(byway) == [("A", "overpass-village")]
    assert len(overpass.asked) == 2


def test_an_answer_too_large_and_a_region_too_large_are_refused(byway, overpass, monkeypatch):
    monkeypatch.setattr(calls, "MAX_ANSWER_BYTES", 100)
    assert "answer is over" in byway("places", "Village", "--fetch").err
    byway("cities", "add", "Shire", f"--center={LAT},{LON}", "--radius-km", 200)
    assert "Get an extract" in byway("places", "Shire", "--fetch").err
    assert len(overpass.asked) == 1


def test_each_city_has_a_source_of_its_own_whatever_its_script():
    sources = {source_of(circle(name, LAT, LON, 5, "Asia/Tokyo")) for name in ("京都", "奈良", "x" * 90)}
    assert len(sources) == 3 and all(re.fullmatch("overpass-[0-9a-f]{16}", source) for source in sources)


def test_an_import_says_how_to_get_places_until_the_city_has_some_and_never_calls_out(
    byway, overpass, tmp_path
):
    (photos := tmp_path / "photos.csv").write_text(f"user,date,lat,lon\na,2020-01-01,{LAT},{LON}\n")
    assert HINT in byway("import", photos, "--no-wait").err.splitlines()[-1]
    assert HINT in byway("places", "Village").err
    extract = village().write(tmp_path / "village.osm.pbf")
    assert HINT not in byway("import", photos, "--places", extract, "--no-wait").err
    assert HINT not in byway("import", photos, "--no-wait").err
    assert overpass.asked == []


def test_an_extract_of_somewhere_else_is_refused(byway, tmp_path):
    (town := Map()).node(at(90_000, 0), name="Far inn", amenity="pub")
    result = byway("import", "--places", town.write(tmp_path / "far.osm"))
    assert result.code == 1 and "has no place near" in result.err
