"""What every Kafka client is given, and what its failures mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import errors

from byway.errors import InvalidInput, NotReady, Unavailable
from byway.rpc.remote import read_pem
from byway.settings import Settings, reveal

TIMEOUT_MS = 5_000
# Waiting mends none of these.
_REFUSALS = (errors.AuthorizationError, errors.MessageSizeTooLargeError, errors.IncompatibleBrokerVersion)


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except _REFUSALS as error:
        raise NotReady(
            f"Kafka refuses Byway ({type(error).__name__}). docs/operations.md lists what it must allow."
        ) from error
    except (errors.KafkaError, OSError) as error:
        raise Unavailable(f"Kafka is out of reach ({type(error).__name__}). Try again.") from error


def client_options(settings: Settings) -> dict[str, Any]:
    options = {
        "bootstrap_servers": str(settings.kafka).split(","),
        "bootstrap_timeout_ms": TIMEOUT_MS,
        "reconnect_backoff_max_ms": 1000,
        "request_timeout_ms": TIMEOUT_MS,
        # So that new partitions, and the successor of a frozen leader, are soon found.
        "metadata_max_age_ms": 2 * TIMEOUT_MS,
        "security_protocol": settings.kafka_security_protocol,
        "ssl_cafile": settings.kafka_ca_file and str(settings.kafka_ca_file),
    }
    if settings.kafka_ca_file:
        read_pem(settings.kafka_ca_file, "BYWAY_KAFKA_CA_FILE")
    if settings.kafka_security_protocol.startswith("SASL"):
        if not (settings.kafka_username and settings.kafka_password):
            raise InvalidInput("For SASL, set BYWAY_KAFKA_USERNAME and BYWAY_KAFKA_PASSWORD.")
        options |= {
            "sasl_mechanism": settings.kafka_sasl_mechanism,
            "sasl_plain_username": settings.kafka_username,
            "sasl_plain_password": reveal(settings.kafka_password),
        }
    return options
