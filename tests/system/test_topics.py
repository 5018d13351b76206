"""The topics' settings, a broker's refusals, and what other systems may do to the photos topic."""

from contextlib import ExitStack, closing

import pytest
from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ConfigResource, ResourcePattern, ResourceType

from byway.assembly.serving import open_node
from byway.errors import InvalidInput, NotReady
from byway.topology import FORGOTTEN, INPUT, PEOPLE, PHOTOS, TOPICS
from byway.v1.records_pb2 import Photo
from tests.deploy.waiting import eventually
from tests.system.deployments import on_servers, real_settings
from tests.system.histories import photo


@pytest.fixture
def admin(kafka):
    with closing(KafkaAdminClient(bootstrap_servers=kafka.address)) as client:
        yield client


def start(settings):
    with ExitStack() as stack:
        open_node(settings, stack)


def make_as_earlier_releases_did(admin, settings, partitions=2):
    shape = {"num_partitions": partitions, "replication_factor": 1, "configs": {"retention.ms": "604800000"}}
    names = (f"{settings.namespace}.{topic}" for topic in TOPICS if topic != FORGOTTEN)
    admin.create_topics(dict.fromkeys(names, shape), wait_for_metadata=True)


def allow_all_but(admin, settings, topic, operation):
    pattern = ResourcePattern(ResourceType.TOPIC, f"{settings.namespace}.{topic}")
    rules = ((ACLOperation.ALL, ACLPermissionType.ALLOW), (operation, ACLPermissionType.DENY))
    admin.create_acls([ACL("User:ANONYMOUS", "*", *rule, pattern) for rule in rules])


@pytest.mark.parametrize("existing", [False, True])
def test_no_topic_lets_go_of_a_write_or_a_forgotten_hash_by_the_clock(kafka, mongo, admin, existing):
    settings = real_settings(kafka, mongo, kafka_retention_days=2)
    if existing:
        make_as_earlier_releases_did(admin, settings)
    start(settings)

    def config(topic, key):
        name = f"{settings.namespace}.{topic}"
        return admin.describe_configs([ConfigResource("topic", name)], config_filter="all")["topic"][name][
            key
        ]["value"]

    eventually(
        lambda: (
            [config(topic, "retention.ms") for topic in (PHOTOS, INPUT, PEOPLE)] == ["-1", "-1", "172800000"]
        )
    )
    assert config(FORGOTTEN, "cleanup.policy") == "compact"


def test_a_broker_that_will_not_create_the_topics_is_quoted(kafka, mongo):
    with pytest.raises(InvalidInput, match=r"refuses to create .*\.input.*only 1 broker.*by hand"):
        start(real_settings(kafka, mongo, kafka_replication=3))


@pytest.mark.parametrize(
    ("denied", "message"),
    [
        (ACLOperation.ALTER_CONFIGS, "refuses to set .*retention.ms=-1.*Authorization"),
        (ACLOperation.DELETE, r"lacks DELETE on the topic \w+\.input"),
        (ACLOperation.WRITE, "lacks WRITE"),
    ],
)
def test_a_missing_right_is_named_at_the_start(kafka, mongo, admin, denied, message):
    settings = real_settings(kafka, mongo)
    make_as_earlier_releases_did(admin, settings)
    allow_all_but(admin, settings, INPUT, denied)
    with pytest.raises((InvalidInput, NotReady), match=message):
        start(settings)


def test_a_topic_with_too_few_partitions_is_refused(kafka, mongo, admin):
    settings = real_settings(kafka, mongo)
    make_as_earlier_releases_did(admin, settings, partitions=1)
    with pytest.raises(NotReady, match=r"has 1 partitions\. Raise them to 2"):
        start(settings)


def test_the_photos_topic_takes_any_codec_only_committed_transactions_and_new_partitions(kafka, mongo, admin):
    settings, codecs = real_settings(kafka, mongo), ["gzip", "lz4", "snappy", "zstd"]
    topic = f"{settings.namespace}.{PHOTOS}"

    def producer(**options):
        return closing(KafkaProducer(bootstrap_servers=kafka.address, **options))

    def send(sender, user, partition=0):
        # Long enough that compressing it is worth the producer's while.
        value = Photo(**photo(user, title="maple " * 30)).SerializeToString()
        sender.send(topic, value, partition=partition).get(30)

    with on_servers(settings) as client:
        for codec in codecs:
            with producer(compression_type=codec) as sender:
                send(sender, codec)
        with producer(transactional_id=settings.namespace) as sender:
            sender.init_transactions()
            for user, end in (
                ("aborted", sender.abort_transaction),
                ("committed", sender.commit_transaction),
            ):
                sender.begin_transaction()
                send(sender, user)
                end()
        admin.create_partitions({topic: 5, f"{settings.namespace}.{INPUT}": 3})
        with producer() as sender:
            eventually(lambda: len(sender.partitions_for(topic)) == 5)
            sender.send(topic, b"\xff poison", partition=4)
            send(sender, "added", partition=4)
        expected = {*codecs, "committed", "added"}
        eventually(lambda: set(client.stored_photos(["aborted", *expected])["user_id"]) >= expected)
        assert client.stored_photos(["aborted"]).is_empty()
        eventually(lambda: (status := client.status()[0]).dead_letters == 1 and not status.problem)
