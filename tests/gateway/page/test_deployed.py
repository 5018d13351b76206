"""The map of seven processes on Kafka and MongoDB, behind a reverse proxy with HTTPS."""

import json
import ssl
from dataclasses import replace
from types import SimpleNamespace

import httpx
import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import expect

from byway import Client
from deploy.local.cluster import Cluster
from deploy.local.credentials import Credentials
from deploy.local.process import Ports
from tests.gateway.page.agreeing import Answers, check, check_download
from tests.gateway.page.browsing import expect_status, row, settle
from tests.gateway.page.proxy import nginx
from tests.spot.towns import LOCALS, TOWN, shots, townsfolk

CITY = replace(TOWN, id="mapville", name="Mapville", lon=TOWN.lon + 30)
SPOTS = "api/cities/mapville/spots"


def publish(folder, address):
    """A thumbnail, and a base map with tiles and a name in Arabic."""
    folder.mkdir()
    Image.new("RGB", (256, 256), "white").save(folder / "blank.png")
    (folder / "0-255.pbf").touch()
    named = {"name": "القاهرة", "name:latin": "Cairo"}
    town = {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [CITY.lon, CITY.lat]},
        "properties": named,
    }
    tiles = {
        "type": "raster",
        "tiles": [f"{address}/blank.png?{{z}}/{{x}}/{{y}}"],
        "attribution": "Its credit",
    }
    style = {
        "version": 8,
        "glyphs": f"{address}/{{range}}.pbf?{{fontstack}}",
        "sources": {"tiles": tiles, "towns": {"type": "geojson", "data": town}},
        "layers": [
            {"id": "tiles", "type": "raster", "source": "tiles"},
            {"id": "towns", "type": "symbol", "source": "towns", "layout": {"text-field": "{name}"}},
            {"id": "again", "type": "symbol", "source": "towns", "layout": {"text-field": ["get", "name"]}},
        ],
    }
    (folder / "style.json").write_text(json.dumps(style))


@pytest.fixture
def deployed(kafka, mongo, tmp_path):
    ports, keys = Ports(), Credentials(tmp_path / "keys")
    front, files = ports.take(), ports.take()
    site, other = f"https://127.0.0.1:{front}/byway/", f"https://127.0.0.1:{files}"
    publish(tmp_path / "files", other)
    tokens = {f"BYWAY_{role.upper()}_TOKEN": token for role, token in keys.tokens.items()}
    reader = {"Authorization": f"Bearer {keys.tokens['reader']}"}
    trust = ssl.create_default_context(cafile=keys.ca)
    with (
        Cluster(
            kafka.address, mongo.uri, tmp_path, tokens | {"BYWAY_BASEMAP": f"{other}/style.json"}
        ) as cluster,
        nginx(tmp_path, keys, cluster.http, front, files),
        Client(cluster.address, keys.tokens["admin"]) as admin,
        httpx.Client(base_url=site, headers=reader, verify=trust, trust_env=False, timeout=120) as web,
    ):
        yield SimpleNamespace(
            cluster=cluster, admin=admin, web=web, site=site, other=other, token=keys.tokens["reader"]
        )
    ports.release()


def test_the_page_and_a_stream_follow_what_passes_through_kafka(page, deployed, tmp_path):
    def send(photos):
        admin.send("photos", photos.with_columns(pl.col("lon") + 30))

    admin, web = deployed.admin, deployed.web
    page.goto(deployed.site)
    page.get_by_label("Access token").fill(deployed.token)
    page.keyboard.press("Enter")
    expect(page.locator("#welcome")).to_contain_text("No city yet")
    admin.add_city(CITY)
    admin.wait()
    with web.stream("GET", "api/cities/mapville/events") as answer:
        send(townsfolk())
        messages = (json.loads(line[6:]) for line in answer.iter_lines() if line.startswith("data: "))
        assert any(event["spot"]["name"] == "Old Cathedral" for each in messages for event in each["events"])
    expect(page.locator(".name", has_text="Old Cathedral")).to_be_visible()

    send(shots(LOCALS[:14], 0, 500, tags="Rose Garden", thumbnail_url=f"{deployed.other}/blank.png?{{user}}"))
    admin.wait(settled=True)
    row(page, "Rose Garden").click()
    page.locator("#photos img").first.scroll_into_view_if_needed()
    expect(page.locator("#photos img").first).to_have_js_property("naturalWidth", 256)
    expect(page.get_by_text("Its credit")).to_be_visible()

    assert web.get(SPOTS).status_code == 200
    deployed.cluster.pause("spot")
    expect_status(page, "Not live")
    # The gateway gives no answer that it has kept, since it cannot tell whether that still holds.
    with pytest.raises(httpx.ReadTimeout):
        web.get(SPOTS, timeout=0.5)
    deployed.cluster.resume("spot")
    admin.curate(CITY.id, "Rose Garden", name="Rosarium")
    admin.wait(settled=True)
    expect(page.locator("#panel h2")).to_have_text("Rosarium")
    page.reload()
    settle(page)
    check(page, answers := Answers(page, web))
    for form in ("GeoJSON", "CSV", "GPX"):
        check_download(page, answers, form, tmp_path)

    assert web.get(SPOTS).status_code == 200
    deployed.cluster.kill("spot")
    assert web.get(SPOTS).status_code == 503

    fetched = (tmp_path / "access.log").read_text()
    assert "/blank.png?1" in fetched
    # The library would draw Arabic backwards, so it must have asked for Latin letters alone.
    assert "/0-255.pbf" in fetched
    assert "/1536-1791.pbf" not in fetched
