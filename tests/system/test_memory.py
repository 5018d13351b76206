"""What the services hold in memory, once it is idle or erased."""

import gc
from collections import Counter

import pytest

from byway.assembly import process
from byway.core.authority.social.network import Network
from byway.core.authority.temporal.photo_days import PhotoDays
from byway.core.model import CityModel
from byway.core.spots.queries.searchable import SearchablePhotos
from tests.deploy.waiting import eventually
from tests.system.answers import answers, assert_same, fresh_answers
from tests.system.deployments import on_sqlite
from tests.system.histories import plain_import, play

STEPS = plain_import()
KINDS = (CityModel, Network, PhotoDays, SearchablePhotos)


def family(kinds):
    return [each for kind in kinds for each in (kind, *family(kind.__subclasses__()))]


@pytest.fixture
def held(monkeypatch):
    """Counts the large objects that have been made since the test began, by kind."""

    def find():
        gc.collect()
        # An instance refers to its class. A list of every object would hold other threads' half-made tuples.
        return [each for each in gc.get_referrers(*family(KINDS)) if issubclass(type(each), KINDS)]

    monkeypatch.setattr(process, "_TIDY_S", 0.1, raising=False)
    earlier = find()
    return lambda: Counter(
        kind
        for each in find()
        for kind in KINDS
        if isinstance(each, kind) and not any(each is e for e in earlier)
    )


def test_an_idle_city_leaves_memory_and_comes_back_for_its_next_write(tmp_path, held):
    *steps, (_, kind, photos, source) = STEPS
    with on_sqlite(tmp_path / "db", 1, idle_s=0.5, settle_quiet_s=0.1) as client:
        play(steps, client).send(kind, photos.head(2000), source)
        client.spots("Kyoto", "temple")
        eventually(lambda: not held(), 30)
        client.send(kind, photos.slice(2000), source)
        found = answers(client)
    assert_same(found, fresh_answers(STEPS))


def test_removing_a_source_or_a_city_frees_what_workers_and_handlers_held(tmp_path, held):
    with on_sqlite(tmp_path / "db", 1, settle_quiet_s=5) as client:
        play(STEPS, client).spots("Kyoto", "temple")
        assert held().keys() == {*KINDS}
        client.wait(client.remove_source("default"), settled=True)
        eventually(lambda: held().keys() == {CityModel, Network}, 30)
        client.wait(client.remove_city("Kyoto"), settled=True)
        eventually(lambda: not held(), 30)
