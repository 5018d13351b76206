import numpy as np
import polars as pl
import pytest

from byway.geo.extents import MAX_TOWN_RADIUS_M
from byway.geo.gazetteer import find_city
from byway.geo.homes import lives_in, locate

INSIDE = {
    "New York": ["Brooklyn", "Queens", "NYC", "NY, NY", "📍nyc", "Soho, New York", "Brooklyn NY 11211 USA"],
    "Kyoto": [
        "京都市",
        "Kyōto",
        "Kyoto, Japan",
        "京都府京都市左京区",
        "Sakyo-ku, Kyoto",
        "Japan / Kyoto",
        "35.01, 135.76",
    ],
    "Dresden": ["01099 Dresden", "Dresden-Neustadt", "Dresden, Sachsen, Deutschland", "Дрезден"],
    "Los Angeles": ["LA", "Echo Park, LA", "living in sunny Los Angeles"],
}
ELSEWHERE = {
    "New York": ["Rochester, NY", "Manhattan, KS", "Brooklyn, MI", "York", "Oregon", "France"],
    "London": ["London, ON", "New London, CT", "London, Kentucky"],
    "Kyoto": ["東京都", "大阪市", "Kobe, Japan", "Paris / Berlin"],
    "Los Angeles": ["Houma, LA", "Clinton, LA"],
    "Kolkata": ["Sanur, Bali"],
}
UNSURE = {
    "New York": ["USA", "NY", "New York State", "Nowheresville, NY", "NYC + Chicago"],
    "Kyoto": ["Japan", "京都府", "日本"],
}


def cases(table):
    return [(city, text) for city, texts in table.items() for text in texts]


def verdict(city, text):
    return lives_in(find_city(city), *locate(text))[0]


@pytest.mark.parametrize(("city", "text"), cases(INSIDE))
def test_a_home_in_the_city_counts(city, text):
    assert verdict(city, text) == 1


@pytest.mark.parametrize(("city", "text"), cases(ELSEWHERE))
def test_a_namesake_or_a_far_place_is_elsewhere(city, text):
    assert verdict(city, text) == 0


@pytest.mark.parametrize(("city", "text"), cases(UNSURE))
def test_a_home_that_only_surrounds_the_city_says_nothing(city, text):
    assert np.isnan(verdict(city, text))


@pytest.mark.parametrize(
    "text", ["", "All over", "planet Earth", "the internet", "somewhere nice", "0.0, 0.0", "OK"]
)
def test_a_joke_is_nowhere(text):
    assert locate(text) is None


def test_any_jumble_gives_a_real_point_or_nothing():
    rng = np.random.default_rng(0)
    pieces = [
        "NY",
        "LA",
        ",",
        "/",
        " ",
        " ",
        "京都",
        "市",
        "and",
        "in",
        "USA",
        "Paris",
        "99.9",
        "-",
        "\0",
        "\ud83d",
        "²",
    ]
    homes = [locate("".join(rng.choice(pieces, rng.integers(1, 12)))) for _ in range(3_000)]
    lat, lon, radius_m = np.array([home for home in homes if home]).T
    assert (np.abs(lat) <= 90).all() and (np.abs(lon) <= 180).all() and (radius_m > 0).all()


def test_most_real_spellings_are_read(real_data):
    spellings = pl.read_csv(real_data / "profiles" / "locations.csv")
    radii_m = np.array(
        [home.radius_m if (home := locate(text)) else np.nan for text in spellings["location"]]
    )
    shares = {
        name: (chosen.mean(), np.average(chosen, weights=spellings["people"]))
        for name, chosen in {
            "town": radii_m <= MAX_TOWN_RADIUS_M,
            "wider": radii_m > MAX_TOWN_RADIUS_M,
            "nothing": np.isnan(radii_m),
        }.items()
    }
    for name, (of_spellings, of_people) in shares.items():
        print(f"{name}: {of_spellings:.1%} of spellings, {of_people:.1%} of people")
    assert shares["town"][1] > 0.8
    assert shares["nothing"][1] < 0.05
