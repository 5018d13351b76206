"""The weights on the public check-ins. These tests see `labels.csv`, and no `truth.csv`."""

import json

import numpy as np
import pytest

from byway.core.authority.fused import fused
from byway.core.authority.fused.weights import CHECK_IN_FILE
from byway.core.evaluation.metrics import auc
from scripts import fit_fused
from tests.ensemble.towns import given, only


@pytest.fixture(scope="module")
def views(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("without-truth")
    for path in real_data.glob("*/*"):
        if path.name != "truth.csv":
            link = folder / path.relative_to(real_data)
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(path.resolve())
    return fit_fused.read_views(folder)


def test_the_script_reproduces_the_shipped_weights(views):
    assert fit_fused.fit_weights(views) == pytest.approx(json.loads(CHECK_IN_FILE.read_text()), abs=0.0011)


@pytest.mark.parametrize(("familiar", "unfamiliar"), [(3, 3), (10, 10), (200, 0), (0, 200), (200, 10)])
def test_few_or_one_sided_labels_do_no_harm_in_new_york(views, familiar, unfamiliar):
    evidence, label = views[0].evidence, views[0].label
    shown = np.append(np.flatnonzero(label == 1)[:familiar], np.flatnonzero(label == 0)[:unfamiliar])
    rest = np.setdiff1d(np.flatnonzero(~np.isnan(label)), shown)
    before, after = (
        fused.score(fused.fit(each), each).authority[rest]
        for each in (evidence, given(evidence, label=only(label, shown)))
    )
    assert auc(after, label[rest]) > auc(before, label[rest]) - 0.002
    assert np.mean((after - label[rest]) ** 2) < np.mean((before - label[rest]) ** 2) + 0.007
