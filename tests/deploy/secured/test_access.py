import json
import ssl
import subprocess

import grpc
import httpx
import pytest
from pymongo import MongoClient
from pymongo.errors import OperationFailure

from byway import Client
from byway.errors import Unavailable
from byway.rpc.schema import DESCRIPTORS
from byway.topology import SERVICES
from deploy.local.cluster import serving
from deploy.local.process import Ports, Process

# Stated here, apart from the protos, so that a method cannot be opened up unnoticed.
READER = {"ListSpots", "GetSpot", "ListAlternatives", "ListCells", "ListTopics", "WatchSpots", "ListCities"}
READER |= {"ListDistricts", "ComparePeriods", "ListFlows", "GetCrowding", "ListGround", "GetFreshness"}
WRITER = {"SendPhotos", "SendUsers", "SendFriendships", "SendLabels", "SendPlaces", "SendColumns"}
WRITER |= {"StreamPhotos", "Await"}
ALLOWED = {"reader": READER, "writer": READER | WRITER}


def status(channel, method, token):
    """The status of a call with an empty request."""
    shape = "_".join(
        "stream" if each else "unary" for each in (method.client_streaming, method.server_streaming)
    )
    stub = getattr(channel, shape)(f"/{method.containing_service.full_name}/{method.name}")
    metadata = [("authorization", f"Bearer {token}")] if token else []
    try:
        answer = stub(iter([b""]) if method.client_streaming else b"", metadata=metadata, timeout=60)
        if method.server_streaming:
            next(answer)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


@pytest.mark.parametrize("service", ["gateway", *SERVICES])
def test_every_method_refuses_a_missing_unknown_or_weak_token(production, keys, service):
    offered = DESCRIPTORS.keys() - {"internal"} if service == "gateway" else {service, "internal"}
    trust = grpc.ssl_channel_credentials(keys.ca.read_bytes())
    with grpc.secure_channel(production.address(service), trust) as channel:
        for method in (method for name in offered for method in DESCRIPTORS[name].methods):
            for token in (None, keys.tokens["admin"][:-1]):
                assert status(channel, method, token) == "UNAUTHENTICATED", method.name
            for role, allowed in ALLOWED.items():
                expected = (
                    {"OK", "INVALID_ARGUMENT", "NOT_FOUND"}
                    if method.name in allowed
                    else {"PERMISSION_DENIED"}
                )
                assert status(channel, method, keys.tokens[role]) in expected, (method.name, role)


def test_each_production_container_passes_its_own_probes(production):
    assert [each.probes() for each in production.services.values()] == [[True] * 3] * 7


def test_photos_become_spots_and_scores_with_every_protection_on(kyoto, connect, admin):
    with connect("reader") as reader:
        assert reader.spots("Kyoto").height >= 10
    assert set(admin.users("Kyoto")["user_id"]) == set(kyoto.truth["user_id"])


def test_the_gateway_does_not_answer_in_plaintext(production, keys):
    with Client(production.address("gateway"), keys.tokens["admin"]) as client, pytest.raises(Unavailable):
        client.status()


def test_json_is_served_over_tls_and_only_with_a_token(production, keys, kyoto):
    trust = ssl.create_default_context(cafile=keys.ca)
    url = f"https://{production.address('gateway', 7480)}/api/cities"
    with httpx.Client(verify=trust, trust_env=False, timeout=60) as web:
        assert web.get(url).status_code == 401
        assert "Kyoto" in web.get(url, headers={"authorization": f"Bearer {keys.tokens['reader']}"}).text


def test_mongodb_needs_its_password(secure_mongo, keys):
    uri = secure_mongo.uri.replace(f"{keys.username}:{keys.password}@", "")
    with MongoClient(uri) as anonymous, pytest.raises(OperationFailure, match="requires authentication"):
        anonymous.byway.meta.find_one()


def test_logs_are_json_and_hold_no_secret(production, keys, kyoto):
    for name, service in production.services.items():
        log = service.log.read_text()
        assert {json.loads(line)["service"] for line in log.splitlines()} == {name}
        assert not any(secret in log for secret in (keys.password, *keys.tokens.values()))


def test_a_wrong_kafka_password_is_explained_but_not_logged(production, keys, tmp_path):
    temporal, ports, wrong = production.services["temporal"], Ports(), "not-the-password"
    env = temporal.env_without_ports | {"BYWAY_HEALTH_PORT": str(port := ports.take())}
    env["BYWAY_KAFKA_PASSWORD"] = wrong
    log = tmp_path / "log"
    with Process(temporal.command, log, lambda: "Authentication" in log.read_text(), env):
        assert (serving(port, "liveness"), serving(port)) == (True, False)
    ports.release()
    assert wrong not in log.read_text()


def test_a_wrong_mongodb_password_stops_the_start_and_is_not_logged(production, keys):
    temporal, wrong = production.services["temporal"], "not-the-password"
    env = temporal.env_without_ports
    env |= {"BYWAY_MONGODB": env["BYWAY_MONGODB"].replace(keys.password, wrong)}
    done = subprocess.run(temporal.command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode
    assert "MongoDB refused the user or password" in done.stderr
    assert wrong not in done.stderr
