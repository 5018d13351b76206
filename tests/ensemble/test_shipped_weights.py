import json

import pytest

from byway.ensemble.weights import CHECK_IN_FILE
from scripts import fit_fused


def test_the_script_reproduces_the_shipped_weights_without_any_truth_file(real_data, tmp_path):
    for path in real_data.glob("*/*"):
        if path.name != "truth.csv":
            link = tmp_path / path.relative_to(real_data)
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(path.resolve())
    fitted = fit_fused.fit_weights(fit_fused.read_views(tmp_path))
    assert fitted == pytest.approx(json.loads(CHECK_IN_FILE.read_text()), abs=0.0011)
