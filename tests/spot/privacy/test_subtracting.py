"""Questions that try to place a chosen person in Dresden. Each succeeds against the admin's exact figures.

`pytest -s` prints how often each guesses right.
"""

from collections import Counter
from functools import cache, partial
from string import ascii_lowercase

import polars as pl
import pytest

from tests.spot.privacy.dresden import CHANCE_AT_MOST, VIEWPOINTS, answers, listed, right_guesses

COMMON = "germany,deutschland"
USER = pl.col("user_id")


def word(stem, number):
    """A made-up tag that is no plural, and ends in no other."""
    return f"{stem}{ascii_lowercase[number // 26]}{ascii_lowercase[number % 26]}q"


@pytest.fixture(scope="module")
def marked(dresden):
    """Each chosen person has a tag of their own, and one that they share with the two beside them.

    Everyone uses "everyone", and for each of the first 12 there is a tag that all the others use.
    """
    chosen = list(enumerate(dresden.chosen))
    own = USER.replace_strict(
        {user: f"{word('own', n)};{word('trio', n // 3)}" for n, user in chosen}, default=None
    )
    others = [pl.when(USER.ne(user)).then(pl.lit(word("others", n))) for n, user in chosen[:12]]
    return dresden.tagged(pl.concat_str(own, pl.lit("everyone"), *others, separator=";", ignore_nulls=True))


@pytest.fixture(scope="module")
def short_stays(dresden):
    """The (year, month) of each person who went to several viewpoints, all in one month."""
    photos = dresden.plain.photos(level=VIEWPOINTS).drop_nulls("spot_id")
    people = photos.group_by("user_id").agg(
        pl.col("spot_id").n_unique(), pl.col("taken_at").dt.truncate("1mo").unique()
    )
    people = people.filter(pl.col("spot_id") >= 4, pl.col("taken_at").list.len() == 1).sort("user_id")
    return {user: (when.year, when.month) for user, _, [when] in people.rows() if when}


@cache
def answer(analysis, secret, **request):
    return listed(answers(analysis, secret), **request)


class Asker:
    """Asks for lists, and keeps one figure of each spot."""

    def __init__(self, analysis, secret):
        self.list = partial(answer, analysis, secret)

    def __call__(self, figure="matching_people", level=VIEWPOINTS, **request):
        return Counter(dict(self.list(level=level, **request).select("spot_id", figure).rows()))

    def gained(self, year, month, **request):
        """What `until` adds when it takes in one more month."""
        before = f"{year}-{month - 1}" if month > 1 else f"{year - 1}-12"
        return minus(self(until=f"{year}-{month}", **request), self(until=before, **request))


def minus(one, other):
    return {spot: one.get(spot, 0) - other.get(spot, 0) for spot in {*one, *other}}


def assert_only_exact_figures_tell(analysis, evidence, level=VIEWPOINTS):
    exact, protected = (
        right_guesses(analysis, evidence(Asker(analysis, secret)), level) for secret in (None, b"one")
    )
    print(f"exact figures {exact:.1%}, a reader's {protected:.1%}")
    assert exact > CHANCE_AT_MOST + 0.03
    assert protected <= CHANCE_AT_MOST


@pytest.mark.parametrize("figure", ["matching_photos", "matching_people"])
def test_adding_a_persons_own_tag_to_a_common_topic(dresden, marked, figure):
    def evidence(ask):
        without = ask(figure, topic=COMMON, exact=True)
        return {
            user: minus(ask(figure, topic=f"{COMMON},{word('own', n)}", exact=True), without)
            for n, user in enumerate(dresden.chosen)
        }

    assert_only_exact_figures_tell(marked, evidence)


def test_adding_a_tag_that_three_people_share(dresden, marked):
    def evidence(ask):
        without = ask("matching_photos", topic=COMMON)
        return {
            user: minus(ask("matching_photos", topic=f"{COMMON},{word('trio', n // 3)}"), without)
            for n, user in enumerate(dresden.chosen)
        }

    assert_only_exact_figures_tell(marked, evidence)


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"exact": True},
        {"month": 5, "since": "2010"},
        {"score": "contrast", "level": 3},
        {"method": "span"},
    ],
)
def test_a_rare_word_changes_nothing_in_an_answer(marked, question):
    def ask(topic):
        return marked.spot_list(topic, as_reader=True, **question)

    spots, about = ask(COMMON)
    assert spots.height
    for rare in (
        word("own", 0),
        f"germany {word('own', 1)}",
        f"{word('own', 2)},{word('own', 3)},{word('own', 4)}",
    ):
        assert ask(f"{COMMON},{rare}").spots.equals(spots)
        assert ask(f"{COMMON},{rare}").about == about
        assert ask(rare).about.evidence == ask("xyzzy").about.evidence


def test_moving_the_end_of_a_period_by_a_month(dresden, short_stays):
    assert_only_exact_figures_tell(
        dresden.plain, lambda ask: {user: ask.gained(*when) for user, when in short_stays.items()}
    )


def test_crossing_a_month_with_the_years_of_a_period(dresden, short_stays):
    def evidence(ask):
        return {
            user: minus(ask(month=month, until=str(year)), ask(month=month, until=str(year - 1)))
            for user, (year, month) in short_stays.items()
        }

    assert_only_exact_figures_tell(dresden.plain, evidence)


def test_knowing_the_month_and_year_of_a_visit_tells_little(dresden, short_stays):
    """No subtraction: the asker guesses the spots that others too went to in that month and that year."""
    ask = Asker(dresden.plain, b"one")
    evidence = {
        user: dict.fromkeys(ask(month=month).keys() & ask(since=str(year), until=str(year)).keys(), 1)
        for user, (year, month) in short_stays.items()
    }
    print(f"a reader's {(share := right_guesses(dresden.plain, evidence)):.1%}")
    assert share < 0.57


def test_subtracting_the_children_from_a_parent(dresden, short_stays):
    def evidence(ask):
        parents = dict(ask.list(level=VIEWPOINTS).select("spot_id", "parent_id").rows())

        def left_over(when):
            left = Counter(ask.gained(*when, level=VIEWPOINTS - 1, figure="matching_photos"))
            for child, photos in ask.gained(*when, figure="matching_photos").items():
                left[parents[child]] -= photos
            return left

        return {user: left_over(when) for user, when in short_stays.items()}

    assert_only_exact_figures_tell(dresden.plain, evidence, VIEWPOINTS - 1)


def test_combining_common_words(dresden):
    """To the commonest words that a person never uses, the asker adds some that are mostly theirs."""
    uses = dresden.photos.select("user_id", tag=pl.col("tags").str.split(";")).explode("tag")
    uses = uses.filter(pl.col("tag").str.contains("^[a-z]{4,}$"), USER.n_unique().over("tag") >= 5)

    def words_for(user):
        tags = uses.group_by("tag").agg(
            own=USER.eq(user).sum(), others=USER.ne(user).sum(), users=USER.n_unique()
        )
        unused = tags.filter(own=0).sort("users", "tag")["tag"][-6:]
        own = tags.sort(pl.col("own") / (pl.col("others") + 100), "tag")["tag"][-6:]
        return ",".join(unused), ",".join(own)

    def evidence(ask):
        asked = {user: words_for(user) for user in dresden.chosen[:20]}
        return {
            user: minus(
                *(ask("matching_photos", topic=topic, exact=True) for topic in (f"{unused},{own}", unused))
            )
            for user, (unused, own) in asked.items()
        }

    assert_only_exact_figures_tell(dresden.plain, evidence)


def test_narrowing_a_word_by_one_that_all_but_the_person_use(dresden, marked):
    def evidence(ask):
        return {
            user: minus(ask(topic="everyone"), ask(topic=f"everyone {word('others', n)}"))
            for n, user in enumerate(dresden.chosen[:12])
        }

    assert_only_exact_figures_tell(marked, evidence)


def test_averaging_reworded_questions(dresden, marked):
    wordings = [
        "{},germany",
        "Germany, {}",
        "GERMANY,{},nonsense",
        "{},germany,germany",
        "Ger many,{}",
    ]

    def evidence(ask):
        def summed(added):
            return sum((ask(topic=wording.format(added), exact=True) for wording in wordings), Counter())

        return {
            user: minus(summed(word("own", n)), summed("xyzzy")) for n, user in enumerate(dresden.chosen[:12])
        }

    assert_only_exact_figures_tell(marked, evidence)
    ask = Asker(marked, b"one")
    asked = [{"topic": wording.format("")} for wording in wordings]
    asked += [{"topic": "germany", "since": since} for since in ("1950", "1960-03")]
    for each in asked:
        assert ask.list(exact=True, **each).equals(ask.list(topic="germany", exact=True)), each


def test_two_words_that_differ_by_one_person_tell_little(dresden, marked):
    """The worst case that is left open."""
    ask = Asker(marked, b"one")
    evidence = {
        user: minus(ask(topic="everyone", exact=True), ask(topic=word("others", n), exact=True))
        for n, user in enumerate(dresden.chosen[:12])
    }
    print(f"a reader's {(share := right_guesses(marked, evidence)):.1%}")
    assert share < 0.62
