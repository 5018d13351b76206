"""A city shard that the test steps itself."""

import time

from byway.engine.bus.log import Message
from byway.engine.reading.city_records import city_message
from byway.engine.store.encoding import FORMAT, encode
from byway.geo.cities import circle
from byway.rpc.call import Call
from byway.topology import CITIES
from byway.v1.common_pb2 import ROLE_ADMIN
from byway.v1.events_pb2 import CityChange, Facts, Rows


def a_call(patience_s=5):
    return Call(ROLE_ADMIN, time.monotonic() + patience_s, None, lambda: True, lambda _: None)


def tell(shard, rows=(), cities=(), **news):
    """Steps the shard with the facts of one more input offset: `rows` of photos by city, and new `cities`."""
    position = shard.head.recorded[0]
    facts = Facts(format=FORMAT, position=position, through=position + 1, **news)
    for name in cities:
        facts.cities.append(
            CityChange(city=city_message(circle(name, 35, 135, 5, "UTC")), revision=1, tracked=True)
        )
    for city, frame in dict(rows).items():
        facts.rows.append(Rows(city=city, table="photos", data=encode(frame.with_columns(position=position))))
    message = Message(0, shard.head.offset, facts.SerializeToString())
    shard.step([message], shard.node.bus.subscribe(CITIES, shard.name))
    return shard


def step_until(shard, done):
    while not done():
        time.sleep(min(max(shard.due_in_s(), 0), 0.5))
        shard.step([], None)
    return shard


def catch_up(shard):
    """Until every city is scored, or has failed."""
    head = shard.head
    return step_until(shard, lambda: all(map(head.failure_of, [*head.behind, *head.unscored])))
