"""What people's words say about a spot: its topics, and whether it is a sight or private."""

from dataclasses import dataclass

import polars as pl

from byway.core.arrays.lazy import collect, collect_all
from byway.core.arrays.table import Rows, order_of
from byway.core.privacy.batch_figures import TERM, batch_counts
from byway.core.spots.context import Context
from byway.core.spots.photos import Photos
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import Kind, split_terms, usual_spellings
from byway.core.spots.voices.hearing import ESTABLISHED
from byway.core.spots.voices.voices import Voices

# Words are read from a sample, drawn by key so that it depends on the records alone.
_SAMPLE_PEOPLE, _SAMPLE_PHOTOS = 80, 6
_PRIVATE_SHARE, _PRIVATE_PEOPLE = 0.4, 2
_SIGHT_WORTH = 0.4
_ERRAND_WEIGHT, _MODIFIER_WEIGHT = 1.5, 0.3
_MIN_DISTINCTION, _MIN_KIND_SHARE = 0.15, 0.3
_MOST_TERMS = 12
# Three letters or one ideograph: the "ji" of Kinkaku-ji says nothing.
_MIN_TERM_BYTES = 3


@dataclass(frozen=True)
class Usage:
    """How a whole city uses words, counted in visits (a person in a patch)."""

    terms: pl.DataFrame
    visits: int
    appeal: float


class SpotWords:
    """The words of some photos, given as (row, key, person, person_key, patch, worded, heard).

    Its methods take `members`, (patch, spot), and answer by spot. A photo that is not `heard` names nothing.
    """

    def __init__(
        self,
        photos: Photos,
        placed: pl.DataFrame,
        context: Context,
        voices: Voices,
        usage: Usage | None,
    ) -> None:
        sample = sample_photos(placed, "patch")
        said = _classified(photos, sample, context.vocabulary)
        self._floor = floor = context.floors.figure
        self._spot_floor = context.floors.spot
        visits = _roles_by_visit(sample, said)
        self._visits = visits.with_columns(voice=voices.of(photos)[visits["person"].to_numpy()])
        self.private_rows = said.filter(_is_private())["row"].unique()
        telling = _telling(said, context).join(placed.filter(~pl.col("heard")), on="row", how="anti")
        telling = telling.filter(voices.are_heard(photos, telling))
        shared = telling.filter(pl.col("person").n_unique().over("code") >= floor)
        self._uses = shared.select("patch", "person", "code").unique()
        self._concepts = (
            telling.filter(pl.col("concept") != "").select("patch", "person", "concept", "role").unique()
        )

        terms = (
            shared.select("code", "term", "role", "concept")
            .unique()
            .join(
                self._uses.group_by("code").agg(uses=pl.len(), users=pl.col("person").n_unique()), on="code"
            )
        )
        appeal = self._visits.select(_appeal().mean()).item() or 0.0
        self.usage = usage or Usage(
            terms.select("term", known="uses", known_users="users"), self._visits.height, appeal
        )
        known = terms.join(self.usage.terms, on="term", how="left")
        known = known.join(usual_spellings(shared.lazy(), "code").pipe(collect), on="code")
        self._terms = known.with_columns(
            uses=pl.max_horizontal("uses", "known"), users=pl.max_horizontal("users", "known_users")
        ).drop("role", "known", "known_users")

    def private_spots(self, members: pl.DataFrame) -> pl.Series:
        """The spots where a large share of those who wrote anything wrote of a home or a clinic."""
        people = (
            self._visits.join(members, on="patch").group_by("spot", "person").agg(pl.col("private").any())
        )
        marked = pl.col("private")
        verdict = (marked.sum() >= _PRIVATE_PEOPLE) & (marked.mean() >= _PRIVATE_SHARE)
        return people.group_by("spot").agg(verdict).filter(marked)["spot"]

    def public_spots(self, members: pl.DataFrame) -> pl.Series:
        """The spots that would be listed on the words of those alone who wrote of no home or clinic.

        It must be a sight by its kind's `worth`, a column of `members`, or by their words. Failing that, they
        must be established, and those who call it private not.
        """
        visits = self._visits.join(members, on="patch").group_by("spot", "person")
        people = visits.agg(pl.col("private").any(), pl.col("sight", "voice", "worth").max())
        others, voice = ~pl.col("private"), pl.col("voice")
        admirers = others & (pl.col("sight") > 0)

        def voices(among: pl.Expr) -> pl.Expr:
            return (voice * among).sum().round(6)

        sight = (admirers.sum() >= self._floor) | (pl.col("worth").max() >= _SIGHT_WORTH)
        outvoted = (voices(others) >= self._floor) & (voices(~others) < 1)
        public = (others.sum() >= self._spot_floor) & (voices(others) >= ESTABLISHED) & (sight | outvoted)
        return people.group_by("spot").agg(public=public).filter("public")["spot"]

    def appeal(self, members: pl.DataFrame) -> pl.LazyFrame:
        """(spot, person, appeal): sights' words count for, and errands' against; 0 is the city's mean."""
        people = self._visits.lazy().join(members.lazy(), on="patch").group_by("spot", "person")
        return people.agg(appeal=_appeal().mean() - self.usage.appeal)

    def describe(self, members: pl.DataFrame, tickets: pl.DataFrame) -> pl.DataFrame:
        """(spot, writers, subject, terms, term_people, batch_terms), given (spot, person, ticket).

        The `subject` is the kind of sight that many name.
        """
        heard = members.lazy()
        sizes = self._visits.lazy().join(heard, on="patch").group_by("spot")
        totals = sizes.agg(writers=pl.col("person").n_unique(), visits=pl.len())
        by_person = self._uses.lazy().join(heard, on="patch").group_by("spot", "code", "person")
        counted = (
            by_person.agg(here=pl.len()).join(tickets.lazy(), on=["spot", "person"]).group_by("spot", "code")
        )
        # 1 when every use of a term is here, 0 when it is no commoner here than anywhere.
        expected = 0.95 * pl.col("visits") / max(self.usage.visits, self._visits.height, 1)
        terms = (
            counted.agg(pl.col("here").sum(), *batch_counts(), people=pl.len())
            .filter(pl.col("people") >= self._floor)
            .join(self._terms.lazy(), on="code")
            .join(totals, on="spot")
            .with_columns(distinction=(pl.col("here") / pl.col("uses") - expected) / (1 - expected))
            .with_columns(notable=pl.col("distinction") >= (2 * expected).clip(upper_bound=_MIN_DISTINCTION))
        )
        concepts = (
            self._concepts.lazy()
            .join(heard, on="patch")
            .unique(["spot", "concept", "role", "person"])
            .join(tickets.lazy(), on=["spot", "person"])
            .group_by("spot", "concept", "role")
            .agg(*batch_counts(), people=pl.len())
            .filter(pl.col("people") >= self._floor)
            .sort("people", "concept", descending=[True, False])
        )
        common = concepts.join(totals, on="spot", maintain_order="left").filter(
            pl.col("role") == "sight", pl.col("people") >= _MIN_KIND_SHARE * pl.col("writers")
        )
        writers, top, subjects = collect_all(
            totals.select("spot", "writers"),
            _top_terms(terms, concepts),
            common.group_by("spot").agg(subject=pl.col("concept").first()),
        )
        return writers.join(top, on="spot", how="left").join(subjects, on="spot", how="left")


def speak_of_home(photos: Photos, rows: Rows, vocabulary: Vocabulary) -> bool:
    """Whether any of these photos has a word that could make its spot private."""
    worded = photos.frame(rows[photos.table["worded"][rows]], "person").with_columns(patch=0)
    return _classified(photos, worded, vocabulary).select(_is_private().any()).item()


def sample_photos(
    placed: pl.DataFrame, group: str, people: int = _SAMPLE_PEOPLE, photos: int = _SAMPLE_PHOTOS
) -> pl.DataFrame:
    """(row, patch, person) of a few `worded` photos by each of some people in each group."""
    columns = dict.fromkeys((group, "patch", "row", "person", "person_key", "key"))
    worded = placed.select(*columns).filter(placed["worded"])
    order = order_of(*(worded[name].to_numpy() for name in (group, "person_key", "key")))
    position = pl.int_range(pl.len())
    new_group = (pl.col(group).diff() != 0).fill_null(True)
    new_visit = new_group | (pl.col("person").diff() != 0).fill_null(True)

    def since(start: pl.Expr, count: pl.Expr) -> pl.Expr:
        return count - pl.when(start).then(count).forward_fill()

    kept = (since(new_visit, position) < photos) & (since(new_group, new_visit.cum_sum()) < people)
    return worded[order].filter(kept).select("row", "patch", "person")


def telling_words(photos: Photos, sample: pl.DataFrame, context: Context) -> pl.DataFrame:
    """The terms and whole titles of the `sample`'s rows that may name something, each beside its row."""
    return _telling(_classified(photos, sample, context.vocabulary, context.city.short_name), context)


def _classified(
    photos: Photos, sample: pl.DataFrame, vocabulary: Vocabulary, names_in: str | None = None
) -> pl.DataFrame:
    said = split_terms(photos.text(sample["row"].to_numpy(), "title", "tags"), names_in)
    meanings = vocabulary.classify(said["term"].unique()).with_row_index("code")
    return said.join(sample, on="row").join(meanings, on="term")


def _telling(said: pl.DataFrame, context: Context) -> pl.DataFrame:
    telling = said.filter(
        ~pl.col("role").is_in(["filler", "private_alone"]),
        ~pl.col("term").is_in(context.city_terms),
        pl.col("term").str.len_bytes() >= _MIN_TERM_BYTES,
    )
    # No word of "Dave's apartment" may name anything.
    return telling.join(said.filter(_is_private()), on="row", how="anti")


def _roles_by_visit(sample: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    """(patch, person, sight, errand, private): the first two as shares of the visit's photos."""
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
    visits = photos.group_by("patch", "person")
    return visits.agg(pl.col("sight", "errand").mean(), pl.col("private").any()).pipe(collect)


def _is_private() -> pl.Expr:
    role = pl.col("role")
    return (role == "private") | (role == "private_alone") & (pl.col("kind") != Kind.WORD)


def _appeal() -> pl.Expr:
    return pl.col("sight") - _ERRAND_WEIGHT * pl.col("errand")


def _top_terms(terms: pl.LazyFrame, concepts: pl.LazyFrame) -> pl.LazyFrame:
    counts = ("people", "batch_people", "batch_key")
    others = terms.filter(pl.col("concept") == "", pl.col("notable")).select(
        "spot", "users", *counts, term="text"
    )
    both = pl.concat([concepts.select("spot", *counts, term="concept"), others], how="diagonal")
    ranked = both.sort("people", "term", descending=[True, False]).group_by("spot").head(_MOST_TERMS)
    return ranked.group_by("spot").agg(
        terms="term", term_people="people", batch_terms=pl.struct(TERM.to_schema().keys())
    )
