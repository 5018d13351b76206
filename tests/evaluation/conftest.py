import pytest

from byway.core.authority.published import svm


@pytest.fixture(scope="module")
def small_grid():
    """An evaluation trains dozens of SVMs, and the search for their parameters is most of its cost."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(svm, "_GRID", {"C": [8.0], "gamma": [2.0]})
        yield
