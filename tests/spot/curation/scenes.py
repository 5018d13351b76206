"""A town with a chapel to hide, other cities over the same ground, and all that is said of them."""

import polars as pl

from byway.geo.cities import circle
from byway.v1.ingest_pb2 import SendMarkRequest
from byway.v1.ingest_pb2_grpc import IngestServiceStub
from tests.spot.places.scenes import CHURCH, PARK
from tests.spot.towns import CITY, LOCALS, VISITORS, place, point, strolls

LEVELS = (None, *range(5))
WIDE = circle("Wide", *point(2000, -1000), 30, "UTC")
# It ends 50 m short of the chapel.
SOUTH = circle("South", *point(0, -2000), 4.95, "UTC")

CHAPEL = place("Quince Chapel", 0, 3000, CHURCH, names={"fr": "Chapelle des Coings"})
PLACES = [CHAPEL, place("Town Park", 0, 3400, PARK, square_m=300)]
AT_CHAPEL = strolls(VISITORS[:20], 0, 3000, tags="quincechapel;maple", url="https://quince.example/{user}")
AT_PARK = strolls(LOCALS[:30], 0, 3350, tags="maple")


def everything(client, city=CITY, levels=LEVELS, **view):
    """All that the client says of a city, as one text."""
    lists = [
        client.spot_list(city, topic, level=level, lang=lang, **view)
        for level in levels
        for topic, lang in ((None, None), ("maple", "fr"))
    ]
    said = [spots.write_json() + str(about) for spots, about in lists]
    for spot_id in {each for spots, _ in lists for each in spots["spot_id"]}:
        said.append(str(client.spot(city, spot_id, **view)))
    for spot_id in lists[0].spots["spot_id"]:
        said += [
            client.spots(city, like=spot_id, **view).write_json(),
            str(client.alternatives(city, spot_id, **view)),
        ]
    return " ".join([*said, client.topics(city, **view).write_json()]).lower()


def every_level(client, city=CITY, **options):
    return pl.concat(client.spots(city, level=level, **options) for level in LEVELS)


def send_mark(client, **fields):
    """As Byway's own services do. Those of 0.1.0 and 0.2.0 gave no `ground` or `subject`."""
    return client._stub(IngestServiceStub).SendMark(SendMarkRequest(**fields))
