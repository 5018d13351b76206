"""Location's worker."""

from byway.core.authority.location.model import LocationModel
from byway.core.model import SLOW
from byway.engine.commit.results import Output
from byway.engine.scheduling.city_spec import CityWorkerSpec

WORKER = CityWorkerSpec(
    name="location",
    model=lambda node, city: LocationModel(city),
    facts={"photos": ("person", "lat", "lon", "accuracy")},
    upstream={},
    outputs={"visits": Output(), "groups": Output(), "regions": Output()},
    lanes={SLOW: ("photos",)},
)
