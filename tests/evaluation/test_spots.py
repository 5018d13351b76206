import polars as pl
import pytest

from byway.core.evaluation.spots import compare_spots
from byway.errors import InvalidInput

SPOTS = pl.DataFrame(
    {
        "lat": [35.00, 35.01, 35.02, 35.03],
        "lon": 135.0,
        "radius_m": 40.0,
        "obscurity": [0.8, 0.3, -0.1, -0.7],
        "photos": [500, 20, 30, 900],
        "people": [6, 18, 9, 400],
    }
)
# The last place is far from any spot.
TRUTH = pl.DataFrame(
    {"lat": [35.0005, 35.01, 35.02, 35.03, 35.2], "lon": 135.0, "obscure": [True, False, True, False, True]}
)


def test_precision_recall_and_f_match_a_worked_example():
    table = compare_spots(TRUTH, {"share": SPOTS}).table
    figures = {name: rest for name, *rest in table.rows()}
    assert figures["share"] == pytest.approx([1 / 2, 1 / 3, 2 / 5, 2 / 3, (1 + 2 / 3) / 3])
    assert figures["rank by visits"][:3] == pytest.approx([1 / 2, 1 / 3, 2 / 5])
    assert figures["rank by people"][:3] == pytest.approx([1, 2 / 3, 4 / 5])


def test_a_ranking_without_spots_finds_nothing():
    table = compare_spots(TRUTH, {"share": SPOTS, "empty": SPOTS.clear()}).table
    assert table.row(1) == ("empty", 0, 0, 0, 0, 0)


def test_places_in_another_city_are_refused():
    with pytest.raises(InvalidInput, match="swapped"):
        compare_spots(TRUTH.with_columns(lon=10.0), {"share": SPOTS})
