"""Finding and working the parts of the map's page."""

from tests.spot.towns import point


def rows(page):
    return page.locator("#list strong")


def row(page, name):
    return page.locator("#list button", has_text=name)


def search(page, topic):
    page.get_by_label("Topic", exact=True).fill(topic)
    page.keyboard.press("Enter")


def at(east_m, north_m, zoom):
    return "at={:.5f},{:.5f},{}".format(*point(east_m, north_m), zoom)
