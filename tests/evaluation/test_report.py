import numpy as np
import polars as pl

from byway.core.evaluation.results import Chart, Section
from byway.formats.evaluation import render


def test_users_text_stays_text():
    markup = "<b>&"
    page = render(markup, [Section("groups", "Groups", markup, pl.DataFrame({"user_ids": [markup]}))])
    assert "<b>" not in page
    assert page.count("&lt;b&gt;&amp;") == 4


def test_a_curve_is_drawn_with_y_upwards_and_its_size_is_bounded():
    x = np.linspace(0, 1, 50_000)
    chart = Chart("ROC", "x", "y", {"fused": (x, np.sqrt(x))})
    page = render("Kyoto", [Section("methods", "Methods", "", pl.DataFrame({"auc": [None, 0.5]}), [chart])])
    assert 'points="0,300 ' in page and ' 300,0"' in page
    assert len(page) < 10_000
