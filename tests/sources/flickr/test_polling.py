from contextlib import nullcontext

import pytest

from byway.errors import InvalidInput, Unavailable
from byway.sources.flickr.api import ATTEMPTS, BudgetSpent
from byway.sources.flickr.polling import Courier, poll
from tests.sources.flickr.server import NOW


def test_polling_brings_new_photos_into_byway_through_an_outage_on_each_side(server, crawling, clock, client):
    server.add("1@N01", 2)
    server.homes["1@N01"] = "Kyoto"
    server.contacts["1@N01"] = ["2@N01"]
    told, connections = [], []

    def connect():
        connections.append(clock.now)
        if len(connections) == 1:
            raise Unavailable("Byway is down.")
        return nullcontext(client)

    def sleep(seconds):
        if len(told) == 1:
            server.faults += [(503, "", {})] * ATTEMPTS
        if len(told) == 3 and len(server.photos) == 2:
            server.add("1@N01", uploaded=NOW + 500)
        clock.sleep(seconds)

    with crawling(budget=4 + ATTEMPTS + 4) as (crawler, notebook), pytest.raises(BudgetSpent):
        poll(crawler, Courier(notebook, connect, "default", told.append), 300, told.append, sleep, clock)

    assert told == [
        "Byway is down. The crawl goes on, and will send these records later.",
        "Flickr is not answering. The crawl will try again.",
        "Sent 1 profile, 1 friendship and 2 photos.",
        "Sent 1 photo.",
    ]
    client.add_city("Kyoto")
    assert client.users("kyoto").select("user_id", "photos").rows() == [("1@N01", 3)]


def test_a_poll_stops_at_people_of_another_source_and_counts_the_forgotten(server, crawling, client):
    for owner in ("1@N01", "2@N01"):
        server.add(owner, 2)
    with crawling() as (crawler, notebook):
        crawler.look_until(NOW)
        while crawler.step():
            pass

        def deliver(source, different_people=False):
            told = []
            Courier(notebook, lambda: nullcontext(client), source, told.append, different_people).deliver()
            return told

        deliver("flickr")
        with pytest.raises(InvalidInput, match="source flickr share"):
            deliver("default")
        client.forget("1@N01")
        assert "because the person was forgotten: 2 photos" in deliver("default", different_people=True)[1]
