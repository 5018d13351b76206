"""The published methods that need all three models: which latent group is familiar, `svm` and `dwe`."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from byway.core.authority.evidence import Evidence, Floats, column, latest_year, temporal_scores
from byway.core.authority.published import supervised, svm
from byway.core.authority.published.ranks import fit_scale, rank

_NO_GROUPS = "The latent groups are not fitted: they need photos with exact coordinates, and time to settle."
_NO_EXAMPLES = (
    f"It needs labels for at least {svm.FOLDS} familiar and {svm.FOLDS} unfamiliar people, or {svm.FOLDS} "
    "stated homes in the city. Import them with `byway import --labels FILE` or `--users FILE`."
)
_REASONS = {"location": _NO_GROUPS, "svm": _NO_EXAMPLES, "dwe": _NO_EXAMPLES}


@dataclass(frozen=True)
class Published:
    """The frozen fits, as plain numbers. `Published()` has none."""

    latest_year: int = 0
    familiar_group: int | None = None
    ensembles: supervised.Ensembles | None = None
    missing: dict[str, str] = field(default_factory=_REASONS.copy)  # why a method has no scores


def fit(evidence: Evidence, train: bool = True) -> Published:
    """Orients the groups and may `train` both ensembles, in a few seconds at any size. Deterministic."""
    year = latest_year(evidence.people)
    group = _familiar_group(evidence.people, year)
    ensembles = supervised.train(_with_scores(evidence.people, year, group)) if train else None
    fits = {"location": group, "svm": ensembles, "dwe": ensembles}
    return Published(year, group, ensembles, {name: _REASONS[name] for name in fits if fits[name] is None})


def score(published: Published, evidence: Evidence) -> dict[str, Floats]:
    """`location`, `svm` and `dwe`, NaN where unavailable. A person's scores depend on their own row alone."""
    people = _with_scores(evidence.people, published.latest_year, published.familiar_group)
    return {"location": column(people, "location")} | supervised.predict(published.ensembles, people)


def _familiar_group(people: pl.DataFrame, year: int) -> int | None:
    """The group whose photos are by people whom the social and temporal models rank higher.

    Photos count, not people: most people have so few that their group is close to a coin toss.
    """
    share = column(people, "group_share")
    grouped = ~np.isnan(share)
    if not grouped.any():
        return None
    scores = column(people, "social_held_out"), temporal_scores(people, year)
    others = np.sum([rank(each, fit_scale(each)) for each in scores], axis=0)[grouped]
    photos = column(people, "photos")[grouped]
    lean = np.average((others - np.average(others, weights=photos)) * share[grouped], weights=photos)
    # The margin settles an exact tie the same way whatever the rounding.
    return int(lean < -1e-12)


def _with_scores(people: pl.DataFrame, year: int, familiar_group: int | None) -> pl.DataFrame:
    group = np.nan if familiar_group is None else familiar_group
    return people.with_columns(
        temporal=temporal_scores(people, year), location=np.abs(group - column(people, "group_share"))
    )
