import time

import pytest

from byway import Client
from byway.errors import Lagging, Unavailable
from byway.geo.cities import circle
from byway.v1.common_pb2 import Wait
from tests.system import chaos, faults
from tests.system.histories import photo


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    with faults.deployment(tmp_path_factory.mktemp("chaos")) as running:
        yield running


@pytest.fixture(scope="module")
def small(deployed):
    """With one small city, since every outage has the workers refit all that are tracked."""
    for city in deployed.client.cities():
        deployed.client.remove_city(city.id)
    deployed.client.add_city(circle("Kyoto", photo()["lat"], photo()["lon"], 0.1))


@pytest.mark.timeout(600)
def test_faults_under_load_end_in_the_results_of_a_run_without_them(deployed, tmp_path):
    kills = ["kill ingest", "kill spot"]
    others = ["freeze ingest", "crash kafka", "scale ensemble", "crash mongo", "restart temporal"]
    outcome = chaos.run(deployed, kills + others, 7, tmp_path, print)
    assert outcome.acknowledged > 3000
    assert outcome.harm == (0, 0, 0, "")


def test_without_kafka_a_write_is_refused_and_a_read_is_marked_stale(deployed, small):
    client = deployed.client
    client.wait(client.send("photos", [photo("before")]).token)
    deployed.kafka.kill()
    with pytest.raises(Unavailable, match="Kafka"):
        client.send("photos", [photo("during")])
    assert client.user("Kyoto", "before", wait="none").freshness.stale
    assert not deployed.cluster.processes["ensemble"][0].healthy()
    assert deployed.cluster.processes["ensemble"][0].healthy("liveness")
    deployed.kafka.start()
    deployed.cluster.start()
    assert not client.user("Kyoto", "before", wait="applied").freshness.stale


def test_without_mongodb_a_read_is_unavailable_and_an_acknowledged_write_is_kept(deployed, small):
    client = deployed.client
    deployed.mongo.kill()
    token = client.send("photos", [photo("meanwhile")]).token
    with pytest.raises(Unavailable, match="MongoDB"):
        client.users("Kyoto", wait="none")
    deployed.mongo.start()
    assert client.user("Kyoto", "meanwhile", wait=Wait(token=token)).user.photos == 1


def test_a_read_that_times_out_names_the_lagging_service(deployed, small):
    deployed.client.wait(deployed.client.send("photos", [photo("earlier")]).token)
    deployed.cluster.stop("temporal")
    token = deployed.client.send("photos", [photo("waiting")]).token
    with (
        Client(deployed.cluster.address, timeout_s=4) as hasty,
        pytest.raises(Lagging, match="The temporal service"),
    ):
        hasty.spots("Kyoto", wait=Wait(token=token))
    while not deployed.client.user("Kyoto", "earlier", wait="none").freshness.stale:
        time.sleep(0.2)
    assert [each.name for each in deployed.client.status() if each.problem] == ["temporal"]
    deployed.cluster.start("temporal")
    assert deployed.client.user("Kyoto", "waiting", wait=Wait(token=token)).user.photos == 1
