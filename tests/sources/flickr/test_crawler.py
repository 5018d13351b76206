import json
from contextlib import suppress

import polars as pl
import pytest

from byway.errors import InvalidInput, Unavailable
from byway.geo.cities import circle
from byway.sources.files.staging import Staging
from byway.sources.files.table import Options
from byway.sources.flickr.api import BudgetSpent
from tests.sources.flickr.server import KEY, NOW, failure

PARIS = 48.86, 2.35


@pytest.fixture
def run(crawling):
    def to_the_end(now=NOW, **options):
        with crawling(**options) as (crawler, notebook), suppress(BudgetSpent):
            if notebook.next_task() is None:
                crawler.look_until(now)
            while crawler.step():
                pass
            return crawler.cut_short

    return to_the_end


def column(path, name):
    return [json.loads(line)[name] for line in path.read_text().splitlines()]


def assert_has_every_photo_once(out, server):
    assert sorted(column(out / "photos.jsonl", "id")) == sorted(photo["id"] for photo in server.photos)


def test_the_folder_reads_as_photos_homes_and_friendships(server, run, out, tmp_path):
    server.add("1@N01", 3)
    server.add("1@N01", at=PARIS)
    server.add("1@N01", datetakenunknown="1")
    server.add("2@N01", title="half an emoji \ud83d")
    server.add("3@N01", at=PARIS)
    server.homes = {"1@N01": "京都市", "2@N01": "", "3@N01": "Paris"}
    server.contacts["1@N01"] = [f"{number}@N02" for number in range(2_100)]
    run()

    staging = Staging(tmp_path, Options())
    staging.read("photos", out)
    photos, users, friends = (pl.concat(staging.batches(kind)) for kind in ("photos", "users", "friendships"))
    assert photos["photo_id"].to_list() == ["1", "2", "3", "4", "6"]
    first = photos.select("user_id", "lat", "taken_at", "tags", "favorites", "license", "author").row(0)
    assert first == ("1@N01", 35.0, 1396693800, "kyoto;temple", 3, "CC BY 2.0", "Aki")
    assert users.select("user_id", "location").rows() == [("1@N01", "京都市")]
    assert set(friends["friend_id"]) == set(server.contacts["1@N01"])
    assert not any(KEY.encode() in path.read_bytes() for path in out.iterdir())


@pytest.mark.parametrize(
    "report_total", [lambda n: n, lambda n: n // 10, lambda n: 3 * n + 5_000], ids=["true", "low", "high"]
)
def test_the_city_is_complete_past_the_cap_whatever_the_totals_say(server, run, out, report_total):
    server.report_total = report_total
    server.add(count=4_500, apart_s=40_000)
    server.broken["1@N01"] = failure(2)  # so that the history cannot fill any gap
    assert run() == 0
    assert_has_every_photo_once(out, server)
    assert len(server.queries) < 100


def test_a_history_is_complete_past_the_cap(server, run, out):
    server.add()
    server.add(count=4_300, at=PARIS, apart_s=1)
    run()
    assert_has_every_photo_once(out, server)


def test_one_second_of_more_uploads_than_flickr_lists_is_reported(server, run, out):
    server.add()
    server.add(count=4_100, at=PARIS, uploaded=1_500_000_000, apart_s=0)
    assert run() == 1
    assert len(column(out / "photos.jsonl", "id")) == 4_001


def test_a_crawl_stopped_after_every_call_repeats_none(server, run, out):
    server.add("1@N01", 600)
    server.add("2@N01", 2)
    server.add("2@N01", 300, at=PARIS)
    # Three pages of the city, two profiles, two lists of contacts, and three and two pages of history.
    for calls in range(1, 13):
        run(budget=1)
        assert len(server.queries) == calls
    assert len({json.dumps(query) for query in server.queries}) == 12
    assert_has_every_photo_once(out, server)


def test_a_finished_crawl_run_again_fetches_what_is_new(server, run, out):
    server.add("1@N01", 600)
    run()
    server.queries.clear()
    server.add("1@N01", uploaded=NOW - 60)
    server.add("2@N01", uploaded=NOW + 60)
    run(now=NOW + 100)
    assert_has_every_photo_once(out, server)
    assert [query.get("user_id") for query in server.queries] == [None, "2@N01", "2@N01", "2@N01"]


def test_a_topic_narrows_the_city_but_not_the_histories(server, run, out):
    server.add("1@N01", tags="cherryblossom")
    server.add("1@N01", tags="ramen")
    server.add("2@N01", tags="ramen")
    run(topic="Cherry Blossom, 桜")
    assert column(out / "photos.jsonl", "id") == ["1", "2"]


def test_someone_only_in_a_corner_of_the_box_is_not_followed(server, run):
    server.add(at=(35.085, 135.875))
    run()
    assert len(server.queries) == 1


def test_a_city_on_the_antimeridian_is_searched_on_both_sides(server, run, out):
    server.add("1@N01", at=(-16.8, 179.95))
    server.add("2@N01", at=(-16.8, -179.95))
    run(city=circle("Taveuni", -16.8, 180, 20))
    assert_has_every_photo_once(out, server)


def test_a_deleted_person_is_passed_over(server, run, out):
    server.add("1@N01")
    server.add("2@N01")
    server.broken["1@N01"], server.homes["2@N01"] = failure(5), "Osaka"
    run()
    assert column(out / "users.jsonl", "user_id") == ["2@N01"]


def test_a_call_that_keeps_failing_waits_behind_the_others_and_is_not_lost(server, run, out):
    server.add("1@N01")
    server.add("2@N01")
    server.homes = {"1@N01": "Kyoto", "2@N01": "Osaka"}
    server.broken["1@N01"] = 500, "", {}
    for _ in range(4):
        with pytest.raises(Unavailable):
            run()
    assert column(out / "users.jsonl", "location") == ["Osaka"]
    server.broken.clear()
    run()
    assert column(out / "users.jsonl", "location") == ["Kyoto", "Osaka"]


def test_a_folder_serves_one_topic_and_one_crawl_at_a_time(run, crawling):
    with crawling(), pytest.raises(InvalidInput, match="Another crawl"):
        run()
    with pytest.raises(InvalidInput, match="another area or topic"):
        run(topic="cats")


def test_files_that_no_crawl_made_are_left_alone(run, out):
    (out / "photos.jsonl").write_text("precious")
    with pytest.raises(InvalidInput, match="no crawl made"):
        run()
    assert (out / "photos.jsonl").read_text() == "precious"
