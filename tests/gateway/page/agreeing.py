"""Whether all that the page shows is what the API answers to the question in its address."""

import math

import pytest
import shapely

from tests.gateway.page.browsing import download, read_with_gdal, shown, view_of

_FILTER = ("topic", "exact", "month")
_PINS = 12


class Answers:
    """The API's, for the page's address. The reader is at `here`."""

    def __init__(self, page, web, here=None, lang="en-Latn"):
        self.view = view = view_of(page)
        root, named = f"api/cities/{view['city']}/spots", {"lang": lang}
        asked = named | {name: view[name] for name in _FILTER if name in view}
        narrowed = {"kind": view.get("kind"), "sort": view.get("sort"), "bbox": view.get("box")}
        if "near" in view:
            narrowed |= {"near": "{:.3f},{:.3f}".format(*here), "distance_m": view["near"]}
        self.list = web.get(root, params=asked | narrowed | {"limit": 5000}).json()
        self.spots = self.list.get("spots", [])
        self.place, self.match = (
            web.get(f"{root}/{view['spot']}", params=each).json() if "spot" in view else None
            for each in (named, asked)
        )


def check(page, answers, waiting=False):
    """While the page is `waiting` it may show less than the answers, but nothing else."""
    now, view = shown(page), answers.view
    assert now["controls"] == {name: view.get(name, "") for name in now["controls"]}
    if now["rows"] or not waiting:
        _check_list(now, answers)
    if now["camera"] and "at" in view and not waiting:
        assert now["camera"] == pytest.approx([*map(float, view["at"].split(","))], abs=0.006)
    _check_pins(now, answers, waiting)
    assert bool(now["panel"]) == ("spot" in view)
    if now["panel"] and (now["panel"]["figures"] or not waiting):
        _check_panel(now["panel"], answers)
    if now["ring"]:
        assert now["ring"] == answers.place["spot"]["name"]


def check_download(page, answers, form, folder):
    fields, points = read_with_gdal(download(page, form, folder))
    spots = answers.spots
    # A spreadsheet would run a name that starts as a formula does.
    assert [name.lstrip("'") for name in fields["name"]] == [spot["name"].lstrip("'") for spot in spots]
    assert fields["type" if form == "GPX" else "quadrant"] == [spot["quadrant"] for spot in spots]
    positions = [degrees for spot in spots for degrees in (spot["lon"], spot["lat"])]
    assert shapely.get_coordinates(shapely.from_wkb(points)).ravel() == pytest.approx(positions, abs=1e-5)


def crowd_of(spot):
    some = spot.get("matching_people", spot["people"])
    return f"{some:,} of " * (some < spot["people"]) + f"{spot['people']:,} people"


def _check_list(now, answers):
    rows, spots = now["rows"], answers.spots
    assert len(rows) >= min(len(spots), 30)
    assert [(row["rank"], row["id"], row["name"]) for row in rows] == [
        (rank, spot["spot_id"], spot["name"]) for rank, spot in enumerate(spots[: len(rows)], 1)
    ]
    for row, spot in zip(rows, spots, strict=False):
        assert row["note"].startswith(f"{spot['quadrant'].capitalize()} · {crowd_of(spot)}")
    if "error" in answers.list:
        assert now["headline"] == answers.list["error"].replace("`", "")
    else:
        assert now["headline"].startswith(f"{answers.list['total']:,} spot" if spots else "No spot")


def _check_pins(now, answers, waiting):
    assert len(set(now["names"])) == len(now["names"])
    for pin in now["pins"]:
        spot = answers.spots[pin["rank"] - 1]
        assert (pin["id"], pin["covered"]) == (spot["spot_id"], False)
        assert pin["rank"] <= _PINS
        if not waiting:
            lat, lon, zoom = map(float, answers.view["at"].split(","))
            own, middle = _pixel(spot["lat"], spot["lon"], zoom), _pixel(lat, lon, zoom)
            # The address rounds the zoom to a hundredth.
            assert complex(pin["x"], pin["y"]) == pytest.approx(own - middle, abs=3, rel=0.005)


def _check_panel(panel, answers):
    if "error" in answers.place:
        assert panel["name"] == "Cannot show this spot"
        return
    place = answers.place["spot"]
    assert panel["name"] == place["name"]
    assert panel["directions"].endswith(f";{place['lat']:.10g},{place['lon']:.10g}")
    if "error" in answers.match:
        assert (panel["figures"], panel["reason"]) == (None, None)
        assert "Too few people" in panel["text"]
        return
    spot = answers.match["spot"]
    assert panel["verdict"].startswith(spot["quadrant"].capitalize())
    assert panel["figures"].startswith(f"About {crowd_of(spot)}")
    assert panel["reason"] in (answers.match["reason"], None)
    for row in answers.spots:
        if row["spot_id"] == spot["spot_id"]:
            assert (row["quadrant"], crowd_of(row)) == (spot["quadrant"], crowd_of(spot))


def _pixel(lat, lon, zoom):
    """In Web Mercator."""
    return complex(math.radians(lon), -math.asinh(math.tan(math.radians(lat)))) * 256 * 2**zoom / math.pi
