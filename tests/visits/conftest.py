import pytest

from tests.visits import resort


@pytest.fixture(scope="package")
def districts(tmp_path_factory):
    return resort.districts_file(tmp_path_factory.mktemp("districts") / "districts.geojson")


@pytest.fixture(scope="package")
def planted(districts):
    return resort.analysed(resort.photos(), districts=districts)


@pytest.fixture(scope="package")
def growing(districts):
    """The platform triples, and nothing else happens."""
    return resort.analysed(resort.photos(seed=1, planted=False), districts=districts)


@pytest.fixture(params=[False, True], ids=["admin", "reader"])
def as_reader(request):
    return request.param
