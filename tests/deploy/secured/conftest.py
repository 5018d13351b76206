"""The production overlay's seven containers, on a Kafka and a MongoDB that need TLS and a password."""

from contextlib import closing

import pytest
from kafka import KafkaProducer

from byway import Client
from byway.sources.simulator import simulate
from deploy.local.credentials import Credentials
from deploy.local.servers import Kafka, Mongo
from tests.deploy.containers import Deployment
from tests.deploy.manifests import kubernetes_containers


@pytest.fixture(scope="package")
def keys(tmp_path_factory):
    return Credentials(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="package")
def secure_kafka(keys, tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka"), keys) as server:
        yield server


@pytest.fixture(scope="package")
def secure_mongo(keys, tmp_path_factory):
    with Mongo(tmp_path_factory.mktemp("mongo"), keys) as server:
        yield server


@pytest.fixture(scope="package")
def kafka_login(keys, secure_kafka):
    return {
        "bootstrap_servers": secure_kafka.address,
        "security_protocol": "SASL_SSL",
        "ssl_cafile": str(keys.ca),
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_plain_username": keys.username,
        "sasl_plain_password": keys.password,
    }


@pytest.fixture
def producer(kafka_login):
    with closing(KafkaProducer(**kafka_login, acks="all")) as opened:
        yield opened


@pytest.fixture(scope="package")
def production(keys, secure_kafka, secure_mongo, tmp_path_factory):
    folder, ca = tmp_path_factory.mktemp("production"), keys.ca.read_text()
    secrets = {
        "byway-secrets": keys.env | {"BYWAY_MONGODB": secure_mongo.uri},
        "byway-tls": {"tls.crt": keys.cert.read_text(), "tls.key": keys.key.read_text(), "ca.crt": ca},
        "byway-kafka": {"username": keys.username, "password": keys.password, "ca.crt": ca},
        "byway-mongodb": {"ca.crt": ca},
    }
    containers = kubernetes_containers("production", secrets, folder / "mounts")
    for container in containers:
        # There is one broker here.
        container.env["BYWAY_KAFKA_REPLICATION"] = "1"
        # Every shard commits every write, and a fit that no read waits for checks nothing.
        container.env |= {"BYWAY_PARTITIONS": "2", "BYWAY_SETTLE_QUIET_S": "3600"}
        # A limit that a test can reach quickly.
        container.env["BYWAY_MAX_WATCHERS"] = "64"
    with Deployment(containers, {"kafka.example.com:9093": secure_kafka.address}, folder) as deployment:
        deployment.start()
        yield deployment


@pytest.fixture(scope="package")
def connect(production, keys):
    return lambda role: Client(production.address("gateway"), keys.tokens[role], tls_ca=keys.ca)


@pytest.fixture(scope="package")
def admin(connect):
    with connect("admin") as client:
        yield client


@pytest.fixture(scope="package")
def kyoto(connect, admin):
    """A simulated city, sent with the writer token, and settled."""
    simulated = simulate(photos=6000, people=400, friendships=1500)
    admin.add_city("Kyoto")
    with connect("writer") as writer:
        for kind in ("photos", "users", "friendships"):
            writer.send(kind, getattr(simulated, kind), source="simulated")
        writer.wait(settled=True)
    return simulated
