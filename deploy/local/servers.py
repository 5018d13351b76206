"""One-node Apache Kafka and MongoDB on free loopback ports. Both restart on the same port and data."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlencode

from pymongo import MongoClient
from pymongo.errors import ConnectionFailure, OperationFailure

from deploy.local.credentials import Credentials
from deploy.local.process import LOOPBACK, Ports, Process, listening
from deploy.local.tools import kafka_classpath, run, tool

_QUICK_KAFKA = {
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 2000,
    # A killed broker may register again only after its old session has run out.
    "broker.session.timeout.ms": 4000,
    "broker.heartbeat.interval.ms": 500,
    "num.network.threads": 1,
    # By default an idle controller writes and syncs an empty record twice a second.
    "metadata.max.idle.interval.ms": 0,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "log.index.size.max.bytes": 1 << 20,
}
# A broker here lives for minutes, so a quick start counts for more than peak speed.
_QUICK_JAVA = (
    "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
    "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
)  # fmt: skip
_KAFKA_CLUSTER_ID = "Ynl3YXktbG9jYWwta2Fmaw"


class Kafka(Process):
    """A broker at `address`. With `secure`, it takes only SCRAM-SHA-512 over TLS.

    `more` adds or overrides properties, and `controller` is its address in a quorum that they name.
    """

    def __init__(
        self,
        folder: Path,
        secure: Credentials | None = None,
        more: Mapping[str, object] | None = None,
        controller: str = "",
    ) -> None:
        folder = folder.resolve()
        self.data = folder / "data"
        folder.mkdir(parents=True, exist_ok=True)
        self._ports = Ports()
        self._port = self._ports.take()
        self._log_start = 0
        self.address = f"{LOOPBACK}:{self._port}"
        internal = f"{LOOPBACK}:{self._ports.take()}"
        controller = controller or f"{LOOPBACK}:{self._ports.take()}"
        protocol = "SASL_SSL" if secure else "PLAINTEXT"
        properties = _QUICK_KAFKA | {
            "node.id": 1,
            "process.roles": "broker,controller",
            "log.dirs": self.data,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "INTERNAL",
            "listeners": f"CLIENT://{self.address},INTERNAL://{internal},CONTROLLER://{controller}",
            "listener.security.protocol.map": f"CLIENT:{protocol},INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
            **(more or {}),
        }
        account = []
        if secure:
            properties |= {
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": secure.key_and_cert,
                "sasl.enabled.mechanisms": "SCRAM-SHA-512",
                "listener.name.client.scram-sha-512.sasl.jaas.config": (
                    "org.apache.kafka.common.security.scram.ScramLoginModule required;"
                ),
            }
            account = ["--add-scram", f"SCRAM-SHA-512=[name={secure.username},password={secure.password}]"]
        config = folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        java_main = (tool("java"), *_QUICK_JAVA, "-cp", kafka_classpath())
        if not (self.data / "meta.properties").exists():
            format_storage = ("kafka.tools.StorageTool", "format", "-t", _KAFKA_CLUSTER_ID, "-c", config)
            run(*java_main, *format_storage, *account)
        super().__init__([*java_main, "kafka.Kafka", config], folder / "kafka.log", self._started)

    def launch(self) -> None:
        if not self.running and self.log.exists():
            self._log_start = self.log.stat().st_size
        super().launch()

    def close(self) -> None:
        super().close()
        self._ports.release()

    def _started(self) -> bool:
        return b"Kafka Server started" in self.log.read_bytes()[self._log_start :]


class Mongo(Process):
    """A one-node replica set at `uri`. With `secure`, it takes only a password over TLS."""

    def __init__(self, folder: Path, secure: Credentials | None = None) -> None:
        folder = folder.resolve()
        (folder / "data").mkdir(parents=True, exist_ok=True)
        self._ports = Ports()
        self._secure = secure
        self._port = self._kept_port(folder / "port")
        self.address = f"{LOOPBACK}:{self._port}"
        command: list[str | Path] = [
            tool("mongod"), "--dbpath", folder / "data", "--bind_ip", LOOPBACK, "--port", str(self._port),
            "--replSet", "rs0", "--nounixsocket", "--quiet", "--wiredTigerCacheSizeGB", "0.5",
            "--oplogSize", "990", "--setParameter", "diagnosticDataCollectionEnabled=false",
            "--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0",
        ]  # fmt: skip
        options, account = {"directConnection": "true"}, ""
        if secure:
            key_file = folder / "replica.key"
            key_file.touch(mode=0o600)
            key_file.write_text(secrets.token_hex(32))
            command += [
                "--keyFile", key_file, "--tlsMode", "requireTLS", "--tlsCAFile", secure.ca,
                "--tlsCertificateKeyFile", secure.key_and_cert, "--tlsAllowConnectionsWithoutCertificates",
            ]  # fmt: skip
            options |= {"tls": "true", "tlsCAFile": str(secure.ca)}
            account = f"{secure.username}:{secure.password}@"
        location = f"{self.address}/?{urlencode(options)}"
        self.uri = f"mongodb://{account}{location}"
        self._anonymous_uri = f"mongodb://{location}"
        super().__init__(command, folder / "mongod.log", self._is_ready)

    def close(self) -> None:
        super().close()
        self._ports.release()

    def _kept_port(self, record: Path) -> int:
        # A replica set knows its members by port, so stored data needs the port that it had.
        if not record.exists():
            port = self._ports.take()
            record.write_text(str(port))
        elif not self._ports.claim(port := int(record.read_text())):
            raise RuntimeError(f"Port {port} is in use. Is MongoDB already running on {record.parent}?")
        return port

    def _is_ready(self) -> bool:
        """Take the next step from a blank server to a primary with its account; true once there."""
        if not listening(self._port):
            return False
        client: MongoClient[dict[str, object]]
        with MongoClient(self._anonymous_uri, serverSelectionTimeoutMS=2000) as client:
            try:
                hello = client.admin.command("hello")
                if "setName" not in hello:
                    member = {"_id": 0, "host": self.address}
                    client.admin.command("replSetInitiate", {"_id": "rs0", "members": [member]})
                if hello["isWritablePrimary"] and self._secure:
                    name, password = self._secure.username, self._secure.password
                    client.admin.command("createUser", name, pwd=password, roles=["root"])
            except ConnectionFailure:
                return False
            except OperationFailure:
                pass  # The step was taken on an earlier start.
            return bool(hello["isWritablePrimary"])
