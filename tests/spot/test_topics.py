import pytest

from byway import Client
from byway.core.spots.text.vocabulary import load_vocabulary
from byway.errors import InvalidInput
from byway.geo.grid import project
from tests.spot.towns import CITY, LOCALS, TOWN, at, served_town, shots, stock

# What six people write at each kilometre north of the centre.
CAPTIONS = {
    1: {"tags": "Maple"},
    2: {"tags": "momiji"},
    3: {"title": "高雄の紅葉"},
    4: {"tags": "Brücke"},
    5: {"tags": "augustusbruecke"},
    6: {"title": "Two bridges at night"},
    7: {"tags": "cambridge"},
    8: {"tags": "Herbst"},
    9: {"tags": "waterfall"},
    10: {"tags": "cherryblossom"},
    11: {"tags": "cherryblossom;somei"},
    12: {"tags": "somei"},
}


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    with served_town(
        tmp_path_factory.mktemp("town"),
        *(
            shots(LOCALS[:6], 0, 1000 * km, f"2020-06-{14 + km}T12:00", **caption)
            for km, caption in CAPTIONS.items()
        ),
        shots(LOCALS[6:30], 0, 11_000, **CAPTIONS[11]),
        shots(LOCALS[:6], 0, 1000, when="2020-06-15T12:05"),
        shots(LOCALS[:6], 0, 1000, when="2020-06-15T15:00"),
        shots(LOCALS[:6], 0, 2000, when="2020-06-16T12:05", tags="lunch"),
    ) as served:
        yield served


def kilometres(spots):
    north_m = project(spots["lat"].to_numpy(), spots["lon"].to_numpy(), (TOWN.lat, TOWN.lon))[:, 1]
    return sorted((north_m / 1000).round().tolist())


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("maples", [1, 2, 3]),
        ("MOMIJI", [1, 2, 3]),
        ("紅葉", [1, 2, 3]),
        ("bridge", [4, 5, 6]),
        ("brucke", [4, 5, 6]),
        ("autumn", [8]),
        ("fall", [8]),
        ("night bridge", [6]),
        ("the bridge at night", [6]),
        ("Herbst, waterfalls", [8, 9]),
        ("sakura", [10, 11, 12]),
        ("(.*)", []),
        (",,,", []),
    ],
)
def test_a_topic_matches_across_case_plural_accents_joined_words_and_languages(town, topic, expected):
    for caller in (town.admin, town.reader):
        assert kilometres(caller.spots(CITY, topic)) == expected


@pytest.mark.parametrize(
    ("topic", "expected"), [("maples", [1]), ("Brücke", [4]), ("cherry blossoms", [10, 11]), ("autumn", [])]
)
def test_an_exact_match_takes_the_topics_own_words_only(town, topic, expected):
    for caller in (town.admin, town.reader):
        assert kilometres(caller.spots(CITY, topic, exact=True)) == expected


def test_the_answer_says_which_terms_matched_and_why(town):
    terms = town.reader.spot_list(CITY, "cherry blossom").about.matched_terms
    assert [(term.text, term.people, term.origin) for term in terms] == [
        ("cherryblossom", 30, "query"),
        ("somei", 30, "related"),
    ]
    origins = {term.text: term.origin for term in town.reader.spot_list(CITY, "maple").about.matched_terms}
    assert origins == {"Maple": "query", "momiji": "vocabulary", "高雄の紅葉": "vocabulary"}


def test_an_untagged_shot_from_the_same_minutes_and_place_joins_the_topic(town):
    spots = town.admin.spots(CITY, "maple")
    assert at(spots, 0, 1000)["photos", "matching_photos"].row(0) == (18, 12)
    assert at(spots, 0, 2000)["photos", "matching_photos"].row(0) == (12, 6)
    assert town.admin.spots(CITY, "maple", exact=True)["matching_photos"].item() == 6


def test_a_topic_that_finds_nothing_suggests_ones_that_do(town, command):
    outcome = command("spots", CITY, "brigde")
    assert outcome.out == ""
    assert "Try: bridge, " in outcome.err
    for suggestion in town.reader.spot_list(CITY, "brigde").about.suggestions:
        assert town.reader.spots(CITY, suggestion).height, suggestion


def test_topics_can_be_listed_by_prefix(town):
    assert town.reader.topics(CITY, "MA")["text"].to_list() == ["maple"]


def test_a_topic_follows_edits_and_deletions(client):
    stock(client, shots(LOCALS[:6], 0, tags="maple"))
    assert client.spots(CITY, "maple")["matching_people"].item() == 6
    client.send("photos", shots(LOCALS[:3], 0, tags="sunset"))
    assert [client.spots(CITY, topic)["matching_people"].item() for topic in ("maple", "sunset")] == [3, 3]
    client.send("photos", shots(LOCALS[:1], 0, deleted=True))
    assert client.spots(CITY, "sunset").is_empty()


def test_a_users_vocabulary_adds_to_the_built_in_one(tmp_path, monkeypatch):
    words = tmp_path / "words.toml"
    words.write_text('[sights]\nmaple = ["javor"]\n[words]\nprivate = ["shelter"]\n', encoding="utf-8")
    monkeypatch.setenv("BYWAY_VOCABULARY", str(words))
    captions = {1: "javor", 2: "momiji", 3: "maple;shelter"}
    with Client(data_dir=tmp_path / "data") as client:
        stock(client, *(shots(LOCALS[:6], 0, 1000 * km, tags=tags) for km, tags in captions.items()))
        assert kilometres(client.spots(CITY, "maples")) == [1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[sights", "Cannot read"),
        ("[places]", "Use the sections"),
        ('[sights]\nmaple = "javor"', "list of words"),
        ("[words]\nsecret = []", "Use one of"),
    ],
)
def test_a_faulty_vocabulary_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "words.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InvalidInput, match=cause):
        load_vocabulary(tmp_path / "words.toml")
