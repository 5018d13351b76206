"""All the services in the test's own process, where it can reach into them."""

import secrets
from contextlib import ExitStack, contextmanager

from byway import Client
from byway.assembly.embedded import for_services
from byway.assembly.process import Process
from byway.assembly.serving import open_node
from byway.engine.node import Node, describe_store
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.settings import Settings
from byway.topology import SERVICES

# Fits that no read waits for take most of a test's time, and the more of it the busier the machine is.
# A test of what happens unasked gives its own `settle_quiet_s`.
WHEN_ASKED = {"settle_quiet_s": 3600}


def real_settings(kafka, mongo, **more):
    namespace = f"test_{secrets.token_hex(4)}"
    return Settings(
        kafka=kafka.address,
        mongodb=mongo.uri,
        namespace=namespace,
        **{"partitions": 2, "kafka_session_timeout_s": 6} | WHEN_ASKED | more,
    )


@contextmanager
def on_sqlite(path, partitions=2, services=SERVICES, **settings):
    """A client of services that score unasked, as in a deployment."""
    with ExitStack() as stack:
        database = Database(path)
        stack.callback(database.close)
        store = SqliteStore(database)
        meta = describe_store(store, partitions)
        yield _start(
            Node(Settings(**WHEN_ASKED | settings), store, SqliteBus(database, partitions), meta),
            stack,
            services,
        )


@contextmanager
def served(folder, **settings):
    """A client of what `byway serve` runs on a data folder."""
    with (
        for_services(Settings(data_dir=folder, **WHEN_ASKED | settings), 0) as contact,
        Client(contact.address) as client,
    ):
        yield client


@contextmanager
def on_servers(settings, prepare=lambda node: None, services=SERVICES):
    with ExitStack() as stack:
        node = open_node(settings, stack)
        prepare(node)
        yield _start(node, stack, services)


def _start(node, stack, services=SERVICES):
    process = Process(node.settings, 0, node, services)
    stack.callback(process.close)
    client = stack.enter_context(Client(process.address))
    client.node = node
    return client
