"""What people's words say about a spot: its name, its topics, and whether it is a sight or private."""

from dataclasses import dataclass

import polars as pl

from byway.core.arrays.lazy import collect, collect_all
from byway.core.spots.clustering.levels import LEVELS
from byway.core.spots.photos import Photos
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import Kind, as_name, split_terms, usual_spellings

# Words are read from a sample, drawn by key so that it depends on the records alone.
_SAMPLE_PEOPLE, _SAMPLE_PHOTOS = 80, 6
_PRIVATE_SHARE, _PRIVATE_PEOPLE = 0.4, 2
_ERRAND_WEIGHT, _MODIFIER_WEIGHT = 1.5, 0.3
_MIN_DISTINCTION, _MIN_NAME_SHARE = 0.15, 0.1
_COMMON_NOUN_WEIGHT, _LONE_WORD_WEIGHT = 0.35, 0.5
_MIN_KIND_SHARE, _KIND_OUTVOTES = 0.3, 3
_MOST_TERMS = 12
# Three letters or one ideograph: the "ji" of Kinkaku-ji says nothing.
_MIN_TERM_BYTES = 3


@dataclass(frozen=True)
class Usage:
    """How a whole city uses words, counted in visits (a person at a finest spot)."""

    terms: pl.DataFrame
    visits: int
    appeal: float


class SpotWords:
    """The words of some photos, given as (row, key, person, person_key, leaf, worded).

    Its methods take `members`, (leaf, spot, level, muted), and answer by spot. A muted leaf names nothing.
    """

    def __init__(
        self,
        photos: Photos,
        placed: pl.DataFrame,
        vocabulary: Vocabulary,
        city_terms: set[str],
        floor: int,
        usage: Usage | None,
    ) -> None:
        sample = _sample(placed)
        said = split_terms(photos.text(sample["row"].to_numpy(), "title", "tags"))
        meanings = vocabulary.classify(said["term"].unique()).with_row_index("code")
        said = said.join(sample, on="row").join(meanings, on="term")
        self._floor = floor
        self._visits = _roles_by_visit(sample, said)

        telling = said.filter(
            ~pl.col("role").is_in(["filler", "private_alone"]),
            ~pl.col("term").is_in(city_terms),
            pl.col("term").str.len_bytes() >= _MIN_TERM_BYTES,
        )
        # No word of "Dave's apartment" may name anything.
        telling = telling.join(said.filter(_is_private()), on="row", how="anti")
        shared = telling.filter(pl.col("person").n_unique().over("code") >= floor)
        weight = pl.when(pl.col("kind").min() == Kind.WORD).then(_LONE_WORD_WEIGHT).otherwise(1.0)
        self._uses = shared.group_by("leaf", "person", "code").agg(weight=weight)
        self._concepts = (
            telling.filter(pl.col("concept") != "").select("leaf", "person", "concept", "role").unique()
        )
        self._said = said.select("row", "person", "term")

        terms = meanings.join(self._uses.group_by("code").agg(uses=pl.len()), on="code")
        appeal = self._visits.select(_appeal().mean()).item() or 0.0
        self.usage = usage or Usage(terms.select("term", known="uses"), self._visits.height, appeal)
        known = terms.join(self.usage.terms, on="term", how="left")
        known = known.join(usual_spellings(shared.lazy(), "code").pipe(collect), on="code")
        self._terms = known.with_columns(uses=pl.max_horizontal("uses", "known")).drop("role", "known")

    def private_spots(self, members: pl.DataFrame) -> pl.Series:
        """The spots where a large share of those who wrote anything wrote of a home or a clinic."""
        people = self._visits.join(members, on="leaf").group_by("spot", "person").agg(pl.col("private").any())
        marked = pl.col("private")
        verdict = (marked.sum() >= _PRIVATE_PEOPLE) & (marked.mean() >= _PRIVATE_SHARE)
        return people.group_by("spot").agg(verdict).filter(marked)["spot"]

    def appeal(self, members: pl.DataFrame) -> pl.LazyFrame:
        """(spot, person, appeal): sights' words count for, and errands' against; 0 is the city's mean."""
        people = self._visits.lazy().join(members.lazy(), on="leaf").group_by("spot", "person")
        return people.agg(appeal=_appeal().mean() - self.usage.appeal)

    def describe(self, members: pl.DataFrame) -> pl.DataFrame:
        """(spot, own_name, kind, terms, term_people), for spots with any. A common noun is a `kind`."""
        heard = members.lazy().filter(~pl.col("muted"))
        sizes = self._visits.lazy().join(heard, on="leaf").group_by("spot")
        totals = sizes.agg(
            writers=pl.col("person").n_unique(), visits=pl.len(), level=pl.col("level").first()
        )
        by_person = self._uses.lazy().join(heard, on="leaf").group_by("spot", "code", "person")
        counted = by_person.agg(pl.col("weight").max(), here=pl.len()).group_by("spot", "code")
        # 1 when every use of a term is here, 0 when it is no commoner here than anywhere.
        expected = 0.95 * pl.col("visits") / max(self.usage.visits, self._visits.height, 1)
        terms = (
            counted.agg(pl.col("weight", "here").sum(), people=pl.len())
            .filter(pl.col("people") >= self._floor)
            .join(self._terms.lazy(), on="code")
            .join(totals, on="spot")
            .with_columns(distinction=(pl.col("here") / pl.col("uses") - expected) / (1 - expected))
            .with_columns(notable=pl.col("distinction") >= (2 * expected).clip(upper_bound=_MIN_DISTINCTION))
        )
        concepts = (
            self._concepts.lazy()
            .join(heard, on="leaf")
            .group_by("spot", "concept", "role")
            .agg(people=pl.col("person").n_unique())
            .filter(pl.col("people") >= self._floor)
            .sort("people", "concept", descending=[True, False])
        )
        common = concepts.join(totals, on="spot", maintain_order="left").filter(
            pl.col("role") == "sight", pl.col("people") >= _MIN_KIND_SHARE * pl.col("writers")
        )
        commonest = common.group_by("spot").agg(
            kind=pl.col("concept").first(), kind_people=pl.col("people").first()
        )
        top, kinds, names = collect_all(_top_terms(terms, concepts), commonest, _names(terms))
        names = names.with_columns(text=as_name(names["text"], names["term"], self._said))
        described = top.join(kinds, on="spot", how="full", coalesce=True).join(
            names, on="spot", how="full", coalesce=True
        )
        # Three people's "elephant" does not name what ten call a zoo.
        apt = _KIND_OUTVOTES * pl.col("people") > pl.col("kind_people").fill_null(0)
        return described.select(
            "spot",
            "terms",
            "term_people",
            own_name=pl.when(apt & ~pl.col("generic")).then("text"),
            kind=pl.when(apt & pl.col("generic")).then("text").otherwise("kind"),
        )


def _names(terms: pl.LazyFrame) -> pl.LazyFrame:
    """Each spot's best term. A term names only the spot of a level where it scores best."""
    fitting = terms.filter(
        pl.col("distinction") >= _MIN_DISTINCTION, pl.col("people") >= _MIN_NAME_SHARE * pl.col("writers")
    )
    proper = pl.when("generic").then(_COMMON_NOUN_WEIGHT).otherwise(1.0)
    scored = fitting.with_columns(
        score=(pl.col("weight") * pl.col("distinction").sqrt() * proper).round(9),
        chars=pl.col("term").str.len_chars(),
    ).sort("score", "chars", "term", "people", "spot", descending=[True, True, False, True, False])
    unclaimed = (pl.col("code").cast(pl.Int64) * len(LEVELS) + pl.col("level")).is_first_distinct()
    chosen = scored.filter(unclaimed).filter(pl.col("spot").is_first_distinct())
    return chosen.select("spot", "term", "text", "people", "generic")


def _sample(placed: pl.DataFrame) -> pl.DataFrame:
    worded = placed.lazy().filter("worded").sort("leaf", "person_key", "key")
    position = pl.int_range(pl.len())
    new_leaf = (pl.col("leaf").diff() != 0).fill_null(True)
    new_visit = new_leaf | (pl.col("person").diff() != 0).fill_null(True)

    def since(start: pl.Expr, count: pl.Expr) -> pl.Expr:
        return count - pl.when(start).then(count).forward_fill()

    kept = (since(new_visit, position) < _SAMPLE_PHOTOS) & (
        since(new_leaf, new_visit.cum_sum()) < _SAMPLE_PEOPLE
    )
    return worded.filter(kept).select("row", "leaf", "person").pipe(collect)


def _roles_by_visit(sample: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    """(leaf, person, sight, errand, private): the first two as shares of the visit's photos."""
    role, in_phrase = pl.col("role"), pl.col("kind") == Kind.WORD
    flags = said.lazy().filter(role != "")
    by_photo = flags.group_by("row").agg(
        # A phrase has the role of its last word. Its other words say less: Park Slope is no park.
        sight=((role == "sight") * pl.when(in_phrase).then(_MODIFIER_WEIGHT).otherwise(1.0)).max(),
        errand=(role == "errands").any(),
        eatery=((pl.col("concept") == "food") & in_phrase).any(),
        private=_is_private().any(),
    )
    # "Museum station" is a station, and "Burger Palace" no palace.
    by_photo = by_photo.with_columns(pl.col("sight") * ~(pl.col("errand") | pl.col("eatery")))
    photos = sample.lazy().join(by_photo, on="row", how="left").fill_null(strategy="zero")
    visits = photos.group_by("leaf", "person")
    return visits.agg(pl.col("sight", "errand").mean(), pl.col("private").any()).pipe(collect)


def _is_private() -> pl.Expr:
    role = pl.col("role")
    return (role == "private") | (role == "private_alone") & (pl.col("kind") != Kind.WORD)


def _appeal() -> pl.Expr:
    return pl.col("sight") - _ERRAND_WEIGHT * pl.col("errand")


def _top_terms(terms: pl.LazyFrame, concepts: pl.LazyFrame) -> pl.LazyFrame:
    others = terms.filter(pl.col("concept") == "", pl.col("notable")).select(
        "spot", term="text", people="people"
    )
    both = pl.concat([concepts.select("spot", term="concept", people="people"), others])
    ranked = both.sort("people", "term", descending=[True, False]).group_by("spot")
    return ranked.agg(terms=pl.col("term").head(_MOST_TERMS), term_people=pl.col("people").head(_MOST_TERMS))
