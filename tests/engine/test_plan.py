"""What a city shard chooses to do, from its state alone."""

import math
from copy import deepcopy

import pytest

from byway.core.model import MAIN, SLOW
from byway.engine.scheduling.city_head import WHOLE, CityEntry, CityHead
from byway.engine.scheduling.plan import (
    Due,
    Loaded,
    Plan,
    Schedule,
    Setback,
    goals,
    next_look,
    plan,
    rested_after,
    still_due,
    to_load,
)

NOW, QUIET_S, MAX_AGE_S, IDLE_S = 1000.0, 5, 300, 600
BEFORE, REACHED = [10], [20]
NOTHING = Plan(set(), set(), [], set())
KYOTO, OSAKA, KYOTO_SLOW = ("kyoto", MAIN), ("osaka", MAIN), ("kyoto", SLOW)
IN_MEMORY = {"kyoto": Loaded(scored=True), "osaka": Loaded(scored=True)}


def head(recorded=REACHED, **lists):
    cities = {
        city: CityEntry(name=city, revision=1, tracked=city != "removed")
        for city in ("kyoto", "osaka", "removed")
    }
    return CityHead(id="0", frontier=BEFORE, recorded=recorded, cities=cities, **lists)


def schedule(fits=(), upstream=(), **times):
    return Schedule(QUIET_S, MAX_AGE_S, IDLE_S, dict(fits), dict(upstream), **times)


def changed(first_s_ago=0.0, last_s_ago=0.0, **more):
    return Due(BEFORE, True, NOW - max(first_s_ago, last_s_ago), NOW - last_s_ago, **more)


def chosen(fits=(), upstream=(), loaded=IN_MEMORY, finished=(), **lists):
    state = head(**lists), schedule(fits, upstream), loaded, finished, REACHED, NOW
    untouched = deepcopy(state)
    todo = plan(*state)
    assert state == untouched
    return todo


def test_new_rows_are_scored_within_the_tolerance_and_not_refitted():
    assert chosen({KYOTO: changed()}, unscored=["kyoto"]) == Plan({"kyoto"}, set(), [], set())


def test_a_reader_who_always_asks_under_a_stream_gets_a_fifth_of_the_time_for_refits():
    state, now, fitting_s = schedule(), NOW, 0
    while now < NOW + 3000:
        state.fits[KYOTO] = Due(BEFORE, True, now, now, asked=REACHED)
        if plan(head(), state, IN_MEMORY, (), REACHED, now).refit:
            state.rested_at[KYOTO] = rested_after(state, KYOTO, now, now + 4)
            fitting_s, now = fitting_s + 4, now + 4
        else:
            assert fitting_s > 12, "The first few start at once."
            now += 1
    assert fitting_s == pytest.approx(600, abs=20)
    state.rested_at[KYOTO], quiet_since = math.inf, now - QUIET_S
    state.fits[KYOTO] = Due(BEFORE, True, quiet_since, quiet_since, asked=REACHED)
    assert plan(head(), state, IN_MEMORY, (), REACHED, now).refit == [KYOTO]


def test_a_removed_city_is_left_alone():
    assert chosen(unscored=["removed"], approximate=["removed"]) == NOTHING


def test_a_models_first_score_is_exact():
    todo = chosen({KYOTO: changed()}, loaded={"kyoto": Loaded()}, unscored=["kyoto"])
    assert todo == Plan({"kyoto"}, {"kyoto"}, [], set())


def test_a_city_that_is_being_fitted_for_the_first_time_holds_up_no_score_or_refit():
    fits = {KYOTO: Due(BEFORE, running=BEFORE), OSAKA: changed(asked=REACHED)}
    loaded = IN_MEMORY | {"kyoto": Loaded(ready=False, working=True)}
    assert chosen(fits, loaded=loaded, unscored=["kyoto", "osaka"]) == Plan(
        {"osaka"}, set(), [OSAKA], {"kyoto"}
    )


def test_the_fits_of_a_city_that_waits_settle_nothing():
    fits = {KYOTO: Due(BEFORE), OSAKA: Due(BEFORE)}
    assert still_due(head(), schedule(fits), REACHED, ["kyoto"]) == {KYOTO: Due(BEFORE)}


def test_few_cities_load_at_once_and_one_that_failed_waits_its_turn():
    failed = schedule(setbacks={("a", WHOLE): Setback("", BEFORE), ("b", WHOLE): Setback("", BEFORE, at=NOW)})
    assert to_load(head(), failed, {}, "abc", NOW) == ["c", "a"]
    assert to_load(head(), failed, {"x": Loaded(working=True)}, "abcde", NOW) == ["c", "d"]


def test_the_pause_after_a_failure_grows_to_a_limit_and_new_rows_cut_it_short():
    def pause(count, renewed=False, took_s=0):
        return Setback("", BEFORE, renewed, count, NOW, took_s).retry_at - NOW

    assert [pause(count) for count in (1, 2, 3, 9, 10_000)] == [2, 4, 8, 300, 300]
    assert (pause(9, renewed=True), pause(9, renewed=True, took_s=40)) == (1, 40)


@pytest.mark.parametrize(
    ("due", "ripe"),
    [
        (changed(last_s_ago=QUIET_S - 1), False),
        (changed(last_s_ago=QUIET_S), True),
        (changed(first_s_ago=MAX_AGE_S - 1), False),
        (changed(first_s_ago=MAX_AGE_S), True),
        (changed(asked=REACHED), True),
        (changed(last_s_ago=MAX_AGE_S, asked=[21]), False),
    ],
)
def test_a_fit_reruns_once_its_city_is_quiet_or_it_is_old_or_what_a_reader_asked_has_come(due, ripe):
    assert chosen({KYOTO: due}).refit == [KYOTO] * ripe


def test_a_fit_waits_for_those_upstream_but_not_past_its_maximum_age():
    upstream = {KYOTO: BEFORE}
    assert chosen({KYOTO: changed(last_s_ago=QUIET_S)}, upstream) == NOTHING
    assert chosen({KYOTO_SLOW: changed(asked=REACHED)}, upstream) == NOTHING
    assert chosen({KYOTO: changed(first_s_ago=MAX_AGE_S)}, upstream).refit == [KYOTO]


def test_the_main_fit_never_waits_for_a_slow_one():
    assert chosen({KYOTO: changed(asked=REACHED)}, {KYOTO_SLOW: BEFORE}).refit == [KYOTO]


def test_each_lane_runs_one_fit_and_takes_first_the_one_asked_for_and_then_the_oldest():
    old, older = changed(last_s_ago=10), changed(last_s_ago=20)
    assert chosen({KYOTO: old, OSAKA: older, KYOTO_SLOW: old}).refit == [OSAKA, KYOTO_SLOW]
    assert chosen({KYOTO: changed(asked=REACHED), OSAKA: older}).refit == [KYOTO]


def test_a_finished_fit_is_scored_exactly_and_frees_its_lane():
    fits = {KYOTO: Due(BEFORE, running=BEFORE), OSAKA: changed(asked=REACHED)}
    assert chosen(fits) == NOTHING
    assert chosen(fits, finished=[KYOTO]) == Plan({"kyoto"}, {"kyoto"}, [OSAKA], set())


def test_a_city_whose_fit_is_ripe_is_loaded_first():
    fits = dict.fromkeys((KYOTO_SLOW, OSAKA), changed(asked=REACHED))
    assert chosen(fits, loaded={}) == Plan(set(), set(), [], {"kyoto", "osaka"})


@pytest.mark.parametrize(
    ("rows", "fitted_rows", "ripe"),
    [
        (500, 10, False),
        (9_000, 10, True),
        (30_000, 10_000, False),
        (50_000, 10_000, True),
        (10**6, 10**5, False),
    ],
)
def test_a_small_city_is_refitted_as_soon_as_it_outgrows_its_main_fit(rows, fitted_rows, ripe):
    loaded = {"kyoto": Loaded(rows=rows, fitted_rows=fitted_rows, scored=True)}
    assert chosen({KYOTO: changed(), KYOTO_SLOW: changed()}, loaded=loaded).refit == [KYOTO] * ripe


@pytest.mark.parametrize(("upstream", "moves"), [({KYOTO: BEFORE}, False), ({KYOTO: [15]}, True), ({}, True)])
def test_approximate_results_are_made_exact_just_when_more_input_will_be_called_settled(upstream, moves):
    fits = {KYOTO: Due(BEFORE)}
    assert chosen(fits, upstream, approximate=["kyoto"]).exact == ({"kyoto"} if moves else set())
    assert (still_due(head(), schedule(fits, upstream), REACHED, ()) != fits) == moves


def test_a_fit_stays_due_while_it_is_dirty_or_running_or_due_upstream():
    fits = {KYOTO: changed(), KYOTO_SLOW: Due(BEFORE, running=REACHED), ("nara", MAIN): Due(BEFORE)}
    assert still_due(head(), schedule(fits, {OSAKA: [15]}), REACHED, ()) == {
        KYOTO: fits[KYOTO],
        KYOTO_SLOW: fits[KYOTO_SLOW],
        OSAKA: Due([15]),
    }


def test_a_request_ends_once_its_input_is_settled():
    fits = {KYOTO: Due(BEFORE, asked=[15]), OSAKA: Due(BEFORE, asked=[16])}
    after = still_due(head(), schedule(fits, {KYOTO: [15], OSAKA: [15]}), REACHED, ())
    assert (after[KYOTO].asked, after[OSAKA].asked) == (None, [16])


def test_a_shard_looks_sooner_when_a_reader_waits_and_never_when_all_is_settled():
    def look(fits=(), **lists):
        just_begun = schedule(fits, looked_at=NOW, waiting_since=NOW)
        return next_look(head(recorded=BEFORE, **lists), just_begun, {}, rest_until=0)

    assert NOW < look({KYOTO: changed(asked=BEFORE)}) < look({KYOTO: changed()}) < look() == math.inf
    assert look(unscored=["kyoto"]) < math.inf


@pytest.mark.parametrize(("waited_s", "pause_s"), [(0.1, 0.02), (1, 0.1), (60, 0.25)])
def test_looks_thin_out_as_a_wait_goes_on(waited_s, pause_s):
    waiting = schedule({KYOTO: changed(asked=BEFORE)}, looked_at=NOW, waiting_since=NOW - waited_s)
    assert next_look(head(recorded=BEFORE), waiting, {}, rest_until=0) - NOW == pytest.approx(pause_s)


def test_new_rows_wait_out_a_rest_and_a_failure_upstream_even_if_a_reader_waits():
    fits = {KYOTO: changed(asked=BEFORE)}
    assert next_look(head(), schedule(fits), {}, rest_until=NOW) == NOW
    assert next_look(head(), schedule(fits, retry_at=NOW + 1), {}, rest_until=NOW) == NOW + 1


def test_a_shard_aims_at_the_oldest_round_that_it_lacks_however_many_come():
    assert goals(head([30]), [BEFORE, REACHED]) == [REACHED, [30]]
    assert goals(head(), [REACHED]) == goals(head(), []) == [REACHED]
    waiting = []
    for offset in range(20, 1000):
        waiting = goals(head([offset]), waiting)
    assert (waiting[0], waiting[-1]) == (REACHED, [999])
    assert len(waiting) < 20
