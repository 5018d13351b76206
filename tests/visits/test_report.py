"""The report, in a real browser."""

from xml.etree import ElementTree

import polars as pl
import pytest

from byway import analyze
from tests.gateway.page.browsing import launched
from tests.spot.towns import TOWN
from tests.visits import resort

HOSTILE = "=1+1 <img src=x onerror=alert(1)> $\\frac$ 城"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Opens a report from disk. The page's `requests` are those for anything outside the file."""
    with launched() as browser:

        def open_(report):
            path, page = report.save(tmp_path_factory.mktemp("report") / "report.html"), browser.new_page()
            page.requests = []
            page.on("request", lambda each: each.url == path.as_uri() or page.requests.append(each.url))
            page.goto(path.as_uri())
            return page

        yield open_


@pytest.fixture(scope="module")
def page(opened, planted):
    return opened(planted.report(before=resort.BEFORE, after=resort.AFTER))


def saved(page, name):
    with page.expect_download() as download:
        page.locator(f'a[download="{name}"]').click()
    return download.value.path()


def test_it_opens_with_what_was_planted(page):
    _, districts, overrun, gems, seasons, change, flows = page.locator("#findings li").all_inner_texts()
    assert districts.startswith("Westend has 4")
    assert overrun.startswith("The most overrun sight is Old Cathedral. It is quietest on Tuesday; at ")
    assert "A quieter place like it is Hill Chapel" in overrun
    assert "Hill Chapel" in gems
    assert seasons == "No month has clearly more or fewer visitors."
    assert "Visitors are discovering Secret Garden." in change
    assert "High Castle and Water Mill" in flows
    assert page.get_by_role("row", name="Plum Orchard garden").filter(has_text="March").count() == 1


def test_it_needs_no_network_fits_a_phone_and_prints(page):
    assert page.requests == []
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 7
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert 4 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 8


def test_each_figure_saves_as_svg_and_each_table_as_csv_of_a_readers_figures(page, planted):
    assert page.locator("figure a[download$='.svg']").count() == page.locator("figure").count()
    assert page.locator("table a[download$='.csv']").count() == page.locator("table").count()
    assert "Old Cathedral" in "".join(
        ElementTree.parse(saved(page, "concentration.svg")).getroot().itertext()
    )
    table, columns = pl.read_csv(saved(page, "districts.csv")), ["name", "visitor_days", "local_days"]
    assert table[columns].equals(planted.districts(as_reader=True)[columns])
    assert not table[columns].equals(planted.districts()[columns])


def test_names_stay_text_and_thin_sections_take_one_line(opened):
    photos = resort.photos(visitors=300).filter(pl.col("taken_at").dt.year() == 2019)
    places = resort.PLACES.with_columns(pl.col("name").replace("Old Cathedral", HOSTILE))
    authority = {user: float(user.startswith("host")) for user in photos["user_id"]}
    page = opened(analyze(photos.drop("title"), [TOWN], places=places, authority=authority).report())
    assert HOSTILE in page.locator("#findings li").first.inner_text()
    assert page.requests == []
    assert pl.read_csv(saved(page, "places.csv"))["name"][0] == f"'{HOSTILE}"
    assert "=1+1 <img" in "".join(ElementTree.parse(saved(page, "concentration.svg")).getroot().itertext())
    for title, says in (
        ("Districts", "No districts"),
        ("Seasons", "cannot be told"),
        ("Change", "cannot be told"),
    ):
        section = page.locator("section", has=page.get_by_role("heading", name=title))
        [line] = section.locator("p, figure, table").all_inner_texts()
        assert says in line
