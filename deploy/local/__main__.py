"""`python -m deploy.local`: Kafka, MongoDB and the seven services, with their data in .local/."""

import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from deploy.local.cluster import Cluster
from deploy.local.process import Ports
from deploy.local.servers import Kafka, Mongo

_FOLDER = Path(".local")
_FRONT_PORTS = {"BYWAY_PORT": 7400, "BYWAY_HTTP_PORT": 7480}
_HOW_TO_TRY = """Byway is running. In another terminal:

  . .venv/bin/activate
  export BYWAY_SERVER={cluster.address}
  byway simulate --photos 50000 --people 2000 --friendships 10000 --out {folder}/kyoto
  byway import {folder}/kyoto --source sim
  byway spots Kyoto

Map      {cluster.http}
Kafka    {kafka.address}
MongoDB  {mongo.uri}
Logs     {cluster.folder}

Ctrl-C stops it. The data stays in {folder}."""


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        ports = Ports()
        stack.callback(ports.release)
        for port in _FRONT_PORTS.values():
            if not ports.claim(port):
                sys.exit(f"Port {port} is in use. Stop the Byway that is already running, then try again.")
        print("Starting Kafka and MongoDB (the first run downloads them)...", file=sys.stderr)
        kafka = stack.enter_context(Kafka(_FOLDER / "kafka"))
        stack.callback(kafka.stop)
        mongo = stack.enter_context(Mongo(_FOLDER / "mongodb"))
        stack.callback(mongo.stop)
        print("Starting the seven services...", file=sys.stderr)
        env = {"BYWAY_NAMESPACE": "byway"} | {name: str(port) for name, port in _FRONT_PORTS.items()}
        cluster = stack.enter_context(Cluster(kafka.address, mongo.uri, _FOLDER / "logs", env))
        stack.callback(cluster.stop)
        print(_HOW_TO_TRY.format(cluster=cluster, kafka=kafka, mongo=mongo, folder=_FOLDER), flush=True)
        stack.callback(print, "\nStopping...", file=sys.stderr)
        signal.pause()


if __name__ == "__main__":
    main()
