from types import SimpleNamespace

import polars as pl

from byway.core.arrays.cache import Cache
from byway.core.spots.queries.names import names_of

SCHEMA = {"key": pl.UInt64, "name": pl.String, "names": pl.String}


def test_the_names_follow_the_spots_from_one_version_to_the_next():
    cache = Cache()

    def terms(*spots):
        tables = SimpleNamespace(cached=lambda key, _, build: cache.get(key, spots, build))
        stored = SimpleNamespace(tables=tables, all=pl.DataFrame(spots, SCHEMA, orient="row"))
        return sorted(names_of(stored)["key", "term"].rows())

    same = (1, "Zwinger", None)
    terms(same, (2, "Old Mill", None), (3, "Dom", '{"en": "Minster"}'), (4, "Gone", None))
    later = same, (2, "Mill", None), (3, "Dom", '{"en": "Cathedral"}'), (5, "New", None)
    expected = [(1, "zwinger"), (2, "mill"), (3, "cathedral"), (3, "dom"), (5, "new")]
    assert terms(*later) == expected
    assert terms(*later[:-1]) == expected[:-1]
