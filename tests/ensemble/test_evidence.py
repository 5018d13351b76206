import pytest

from byway.core.authority.evidence import latest_year, span_scores, temporal_scores
from tests.ensemble.towns import people_with

# Days counted from the fixture's start, which is 18 July 2016.
IN_2016, IN_2017, IN_2018, IN_2040 = 0, 300, 700, 8700


def test_equation_2_matches_a_worked_example():
    # Here on 2 of 4 days in 2016 and 3 of 3 in 2018, and only elsewhere in 2017: r = 2/3.
    here = [IN_2016, IN_2016 + 1, IN_2018, IN_2018 + 1, IN_2018 + 2]
    people = people_with([here], {0: [IN_2016 + 5, IN_2016 + 6, IN_2017]})
    expected = 2 / 3 * (0.8**2 * 2 * 2 / 4 + 3 * 3 / 3)
    assert temporal_scores(people, 2018) == pytest.approx([expected])


def test_one_wrong_clock_does_not_age_everyone_else():
    people = people_with([[IN_2017], [IN_2017], [IN_2016, IN_2017], [IN_2040]])
    assert latest_year(people) == 2017
    assert temporal_scores(people, 2017) == pytest.approx([1, 1, 1.8, 1])


def test_a_city_of_under_three_people_still_has_a_latest_year():
    people = people_with([[IN_2016], [IN_2018]])
    assert latest_year(people) == 2018
    assert latest_year(people.clear()) == 0


def test_fischers_rule_needs_thirty_days():
    assert span_scores(people_with([[0], [0, 29], [0, 30]])).tolist() == [0, 0, 1]
