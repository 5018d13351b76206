"""Every setting, read from `BYWAY_*` variables."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from byway.errors import InvalidInput
from byway.topology import PORTS

if TYPE_CHECKING:
    from byway.core.privacy.floors import Floors


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BYWAY_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("byway"))
    """The folder of the embedded store. By default, `byway` in the user's data folder."""
    server: str | None = None
    """The gRPC address of a running deployment, for clients."""
    token: SecretStr | None = None
    """The access token that a client sends."""
    timeout_s: float = Field(600, gt=0)
    """How long a client waits for an answer."""

    kafka: str | None = None
    """Kafka's bootstrap servers, separated by commas."""
    mongodb: SecretStr | None = None
    """The URI of a MongoDB replica set, with any credentials."""
    namespace: str = Field("byway", pattern=r"^[A-Za-z0-9_-]{1,40}$")
    """The database's name, and the prefix of topics and consumer groups."""
    partitions: int = Field(4, ge=1, le=256)
    """Shards of each service, and so its most working replicas. Read only when the store is created."""
    kafka_replication: int = -1
    """Copies of each topic that Byway creates; -1 is 3, or one on each broker if there are fewer."""
    kafka_retention_days: float = Field(7, gt=0)
    """How long Kafka keeps events, and so the age of the oldest backup that catches up when restored."""
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    """How to reach Kafka."""
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    """The SASL mechanism."""
    kafka_username: str | None = None
    """The SASL user."""
    kafka_password: SecretStr | None = None
    """The SASL password."""
    kafka_ca_file: Path | None = None
    """The certificate authority of Kafka's brokers."""
    kafka_session_timeout_s: float = Field(10, ge=1)
    """How long a silent worker keeps its shards."""

    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback needs all three tokens."""
    port: int | None = None
    """The gRPC port. By default 7400 for the gateway, then 7401 to 7406 from ingest to spot."""
    http_port: int = 7480
    """The gateway's port for the map and JSON."""
    basemap: str = Field(
        "https://tiles.openfreemap.org/styles/positron", pattern=r"^(off|https?://[\w.:\[\]-]+/\S*)$"
    )
    """The address of the MapLibre style that the map draws beneath its spots, or `off`."""
    metrics_port: int | None = None
    """A port for Prometheus."""
    health_port: int | None = None
    """A port that serves only gRPC health, without TLS, for probes."""
    ingest_address: str | None = None
    """Ingest's gRPC target, or `ip:port` pairs separated by commas. By default its port on loopback."""
    graph_address: str | None = None
    """The same for graph."""
    temporal_address: str | None = None
    """The same for temporal."""
    location_address: str | None = None
    """The same for location."""
    ensemble_address: str | None = None
    """The same for ensemble."""
    spot_address: str | None = None
    """The same for spot."""

    reader_token: SecretStr | None = None
    """Lets its bearer read spots."""
    writer_token: SecretStr | None = None
    """Lets its bearer also send records."""
    admin_token: SecretStr | None = None
    """Lets its bearer do everything. The services use it with each other."""
    tls_cert: Path | None = None
    """A PEM certificate chain. With it, gRPC and HTTP use TLS."""
    tls_key: Path | None = None
    """The certificate's private key."""
    tls_ca: Path | None = None
    """The authority that signed the servers' certificates. With it, clients use TLS."""
    tls: bool = False
    """Makes a client use TLS with the system's authorities."""
    max_watchers: int = Field(1024, ge=1)
    """Open watch streams a process allows."""
    max_watched_lists: int = Field(64, ge=1)
    """Different lists that they may follow. Each is worked out again whenever its city changes."""

    settle_quiet_s: float = Field(5, gt=0)
    """A city's fits rerun once it has been quiet for this long."""
    settle_max_age_s: float = Field(300, gt=0)
    """A city that is never quiet has its fits rerun this often."""
    idle_s: float = Field(1800, gt=0)
    """A city leaves a service's memory once it has not been written to, or read, for this long."""
    min_people: int = Field(5, ge=1)
    """No spot or map cell is shown with fewer people."""
    min_figure_people: int = Field(3, ge=1)
    """No name, or figure for a topic, month or year, rests on fewer people."""
    min_link_people: int = Field(10, ge=1)
    """No photo is linked at a spot with fewer people."""
    vocabulary: Path | None = None
    """A file that extends the vocabulary of sights."""

    flickr_key: SecretStr | None = None
    """The API key that `byway crawl` uses."""
    flickr_url: str = "https://api.flickr.com/services/rest/"
    """The endpoint of Flickr's API."""
    overpass_url: str = Field("https://overpass-api.de/api/interpreter", pattern=r"^https?://\S+$")
    """The Overpass endpoint that `byway places --fetch` asks."""

    @property
    def floors(self) -> Floors:
        from byway.core.privacy.floors import Floors

        return Floors(self.min_people, self.min_figure_people, self.min_link_people)

    def address_of(self, service: str) -> str:
        return getattr(self, f"{service}_address") or f"127.0.0.1:{PORTS[service]}"


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        faults = (f"BYWAY_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise InvalidInput(f"Correct the setting {'; '.join(faults)}.") from None


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
