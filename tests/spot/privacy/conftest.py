import pytest

from tests.spot.privacy.dresden import Dresden


@pytest.fixture(scope="package")
def dresden(real_data):
    return Dresden(real_data / "dresden")
