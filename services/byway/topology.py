"""The services, with their workers, topics and ports. It imports nothing, so that `--help` can use it."""

from typing import Literal, NamedTuple, get_args

# In the order of their ports.
Service = Literal["ingest", "graph", "temporal", "location", "ensemble", "spot"]
SERVICES: tuple[Service, ...] = get_args(Service)
PORTS = {name: 7400 + number for number, name in enumerate(("gateway", *SERVICES))}

PHOTOS = "photos"  # plain Photo messages from other systems
INPUT = "input"  # validated records and commands, by person
PEOPLE = "people"  # facts by person; ingest shard n writes partition n
CITIES = "cities"  # facts by city
DEAD_LETTERS = "dead-letters"
FORGOTTEN = "forgotten"  # the sealed hashes of forgotten people, which outlast a restore
TOPICS = (PHOTOS, INPUT, PEOPLE, CITIES, DEAD_LETTERS, FORGOTTEN)


class WorkerEntry(NamedTuple):
    service: Service
    topic: str
    module: str  # holds the worker's spec, as `WORKER`


# Each reads only from those before it. A worker's name is also that of its consumer group, and the prefix of
# its collections. The one that is named as its service has the service's results.
WORKERS = {
    "ingest_intake": WorkerEntry("ingest", PHOTOS, "byway.ingest.intake"),
    "ingest": WorkerEntry("ingest", INPUT, "byway.ingest.worker"),
    "graph_edges": WorkerEntry("graph", PEOPLE, "byway.graph.edges"),
    "temporal": WorkerEntry("temporal", PEOPLE, "byway.temporal.worker"),
    "graph": WorkerEntry("graph", CITIES, "byway.graph.worker"),
    "location": WorkerEntry("location", CITIES, "byway.location.worker"),
    "ensemble": WorkerEntry("ensemble", CITIES, "byway.ensemble.worker"),
    "spot": WorkerEntry("spot", CITIES, "byway.spot.worker"),
}


def workers_of(service: str) -> list[str]:
    return [name for name, entry in WORKERS.items() if entry.service == service]
