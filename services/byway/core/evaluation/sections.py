"""The whole evaluation of a city's people, in the order that it is shown."""

import polars as pl

from byway.core.evaluation.authority import compare_activity, compare_methods, representatives
from byway.core.evaluation.experiments import Experiments
from byway.core.evaluation.held_out import method_scores
from byway.core.evaluation.results import Section


def judge_people(people: pl.DataFrame) -> list[Section]:
    """`people` comes from `sources.truth.with_truth`."""
    scores, experiments = method_scores(people), Experiments(people)
    sections = (
        compare_methods(people, scores),
        compare_activity(people, scores),
        experiments.transfer(),
        experiments.subsets(),
        representatives(people),
    )
    return [section for section in sections if section]
