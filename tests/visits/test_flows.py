"""Where people go next."""

from collections import defaultdict
from itertools import combinations, pairwise

import polars as pl
import pytest

from byway.errors import InvalidInput, NotFound
from tests.visits import resort


def test_the_planted_route_is_found_with_the_gem_on_the_way(planted, as_reader):
    flows, about = planted.flow_list("High Castle", who="visitors", as_reader=as_reader)
    assert flows["from_name", "to_name", "distance_m", "gems"].row(0) == (
        "High Castle",
        "Water Mill",
        pytest.approx(1400, abs=10),
        ["Hill Chapel"],
    )
    assert (about.ordered, about.note, about.total) == (True, "", flows.height)
    back = planted.flows("Water Mill", as_reader=as_reader).filter(to_name="High Castle")
    assert flows["visitors"][0] > 2 * back["visitors"].item()


def test_flows_equal_a_plain_walk_through_each_persons_photos(planted):
    walkers = defaultdict(set)
    for own in resort.stops(planted).drop_nulls("name").sort("taken_at", "spot_id").partition_by("user_id"):
        if own["taken_at"].n_unique() < own.height:
            continue
        for one, other in pairwise(own.iter_rows(named=True)):
            if (
                one["name"] != other["name"]
                and (other["taken_at"] - one["taken_at"]).total_seconds() <= 4 * 3600
            ):
                walkers[one["name"], other["name"]].add((one["user_id"], one["local"]))
    visitors = {pair: sum(not local for _, local in people) for pair, people in walkers.items()}
    found = planted.flows(who="visitors")
    assert {
        (start, end): count for start, end, count in found["from_name", "to_name", "visitors"].rows()
    } == {pair: count for pair, count in visitors.items() if count >= 3}
    assert found["visitors"].is_sorted(descending=True)


@pytest.mark.parametrize(
    "day", [pl.col("taken_at").dt.date(), pl.col("taken_at").dt.truncate("1d")], ids=["dates", "midnights"]
)
def test_without_times_of_day_flows_are_pairs_on_one_day_and_say_so(day):
    analysis = resort.analysed(resort.photos(visitors=300).with_columns(day))
    flows, about = analysis.flow_list()
    assert not about.ordered
    assert "no time of day" in about.note
    both = defaultdict(set)
    for user, _, names in (
        resort.stops(analysis).drop_nulls("name").group_by("user_id", "day").agg("name").rows()
    ):
        for pair in combinations(set(names), 2):
            both[frozenset(pair)].add(user)
    assert flows.height == len(expected := {pair: len(who) for pair, who in both.items() if len(who) >= 3})
    assert {
        frozenset(pair): count for *pair, count in flows["from_name", "to_name", "people"].rows()
    } == expected
    from_mill = analysis.flows("Water Mill")
    assert set(from_mill["from_name"]) == {"Water Mill"}
    assert from_mill.height == sum("Water Mill" in pair for pair in expected)
    assert not analysis.spot("Water Mill").hour_days


def test_a_readers_flow_needs_five_people(planted):
    exact, shown = (planted.flows(as_reader=each) for each in (False, True))
    both = shown.join(exact, on=["from_id", "to_id"])
    assert both.height == shown.height < exact.height
    assert both["people_right"].min() >= 5
    assert 0 < (both["people"] - both["people_right"]).abs().max() <= 4
    assert not {1, 2} & {*shown["visitors"], *shown["locals"], *exact["locals"]}
    assert (shown["visitors"] + shown["locals"] <= shown["people"]).all()


def test_bad_questions_are_refused_with_the_cause(planted):
    with pytest.raises(NotFound, match='Did you mean "High Castle"'):
        planted.flows("High Casle")
    with pytest.raises(InvalidInput, match="is an area"):
        planted.flows(planted.spots(level=0)["spot_id"][0])
    with pytest.raises(InvalidInput, match="Choose from people, visitors, locals"):
        planted.flows(who="tourists")
