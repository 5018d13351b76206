"""Three Kafka brokers. `make chaos` also fails over among three MongoDB members."""

from contextlib import closing

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource

from byway.topology import TOPICS
from tests.system import chaos, faults


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    with faults.deployment(
        tmp_path_factory.mktemp("failover"), replicated=["kafka"], quiet_s=3600
    ) as running:
        yield running


def test_every_topic_has_three_copies_and_acknowledges_on_two(deployed):
    names = [f"{deployed.cluster.namespace}.{topic}" for topic in TOPICS]
    with closing(KafkaAdminClient(bootstrap_servers=deployed.kafka.address)) as admin:
        copies = {
            len(each["replica_nodes"])
            for topic in admin.describe_topics(names)
            for each in topic["partitions"]
        }
        configs = admin.describe_configs(
            [ConfigResource("topic", name) for name in names], config_filter="all"
        )
    assert copies == {3}
    assert [configs["topic"][name]["min.insync.replicas"]["value"] for name in names] == ["2"] * len(TOPICS)


@pytest.mark.timeout(600)
def test_a_leader_that_dies_under_load_and_loses_its_disk_changes_no_result(deployed, tmp_path):
    outcome = chaos.run(deployed, ["wipe leader"], 3, tmp_path, print, largest_batch=150)
    assert outcome.acknowledged > 2700
    assert outcome.harm == (0, 0, 0, "")
