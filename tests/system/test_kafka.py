"""The topics as other systems and operators meet them."""

import time
from contextlib import closing

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from pymongo import MongoClient

from byway.engine.bus.log import Outgoing
from byway.errors import NotFound, NotReady
from byway.topology import CITIES, INPUT, PEOPLE
from byway.v1.events_pb2 import DeadLetter
from byway.v1.records_pb2 import Photo
from tests.system.answers import answers, assert_same, fresh_answers
from tests.system.deployments import on_servers, real_settings
from tests.system.histories import KYOTO, photo, plain_import, play, random_history


def eventually(ask):
    while True:
        try:
            return ask()
        except NotFound, NotReady:
            time.sleep(0.1)


def test_plain_photos_are_taken_from_a_topic_and_poison_is_set_aside(kafka, mongo):
    settings = real_settings(kafka, mongo)
    values = [
        Photo(**photo("direct")).SerializeToString(),
        b'{"user_id": "json"}',
        Photo(**photo("lost", lat=135.0)).SerializeToString(),
        None,
        Photo(**photo("direct")).SerializeToString(),
        Photo(**photo("last"), source="partner").SerializeToString(),
    ]
    with on_servers(settings) as client, closing(KafkaProducer(bootstrap_servers=kafka.address)) as producer:
        client.add_city(KYOTO)
        client.node.bus.publish([Outgoing(topic, 0, b"\xff poison") for topic in (INPUT, PEOPLE)])
        for value in values:
            producer.send(f"{settings.namespace}.photos", value, key=b"any", partition=0).get(30)
        eventually(lambda: client.user("Kyoto", "last", "partner"))
        assert dict(client.users("Kyoto").select("user_id", "photos").rows()) == {"direct": 1, "last": 1}
        assert {each.name: each.dead_letters for each in client.status() if each.dead_letters} == {
            "ingest": 4,
            "graph": 1,
            "temporal": 1,
        }
    with closing(KafkaConsumer(bootstrap_servers=kafka.address, auto_offset_reset="earliest")) as consumer:
        consumer.assign([TopicPartition(f"{settings.namespace}.dead-letters", 0)])
        letters = [DeadLetter.FromString(next(consumer).value) for _ in range(6)]
    reasons = {each.offset: each.reason for each in letters if each.topic == f"{settings.namespace}.photos"}
    assert reasons.keys() == {1, 2, 3}
    assert reasons[1] == "not a Photo message"


def test_a_rebuild_restores_what_kafka_dropped_before_it_was_read(kafka, mongo):
    settings, steps = real_settings(kafka, mongo), random_history(12, photos=1500, largest_batch=1000)
    with on_servers(settings) as client:
        play(steps[: len(steps) // 2], client).wait()
    with on_servers(settings, services=["ingest"]) as client:
        play(steps[len(steps) // 2 :], client).cities()
        ends = {topic: client.node.bus.ends(topic) for topic in (INPUT, PEOPLE, CITIES)}
    with closing(KafkaAdminClient(bootstrap_servers=kafka.address)) as admin:
        for topic, offsets in ends.items():
            admin.delete_records(
                {TopicPartition(f"{settings.namespace}.{topic}", n): end for n, end in enumerate(offsets)}
            )
    with on_servers(settings) as client:
        while not all("byway rebuild" in each.problem for each in client.status()[1:]):
            time.sleep(0.1)
        client.wait(client.rebuild(), settled=True)
        assert [each.problem for each in client.status()] == [""] * 6
        assert_same(answers(client), fresh_answers(steps))


def test_a_service_whose_collections_were_dropped_is_rebuilt_from_the_archive(kafka, mongo):
    settings = real_settings(kafka, mongo)
    with on_servers(settings) as client:
        before = answers(play(plain_import(), client), slow=False)
    with (
        MongoClient(mongo.uri) as server,
        closing(KafkaAdminClient(bootstrap_servers=kafka.address)) as admin,
    ):
        admin.delete_topics([f"{settings.namespace}.{CITIES}"])
        for name in server[settings.namespace].list_collection_names():
            if name.startswith(("ensemble.", "spot.")):
                server[settings.namespace].drop_collection(name)
    with on_servers(settings) as client:
        client.wait(client.rebuild(), settled=True)
        assert_same(answers(client, slow=False), before)
