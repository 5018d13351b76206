"""Settings that would leave a deployment open, or waiting for ever, stop it from starting."""

import pytest

from byway.engine.bus.kafka_bus import KafkaBus
from byway.errors import InvalidInput
from byway.rpc.access import Access
from byway.rpc.health import Health
from byway.rpc.server import Server
from byway.settings import Settings

TOKENS = {f"{role}_token": role * 4 for role in ("reader", "writer", "admin")}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"host": "0.0.0.0"}, "without access control"),
        ({"host": "::", "admin_token": "a" * 20}, "without access control"),
        ({"reader_token": "r" * 20}, "Set BYWAY_ADMIN_TOKEN too"),
        (TOKENS | {"reader_token": TOKENS["admin_token"]}, "must differ"),
        (TOKENS | {"writer_token": "short"}, "16 characters"),
        (
            TOKENS | {"admin_token": TOKENS["admin_token"] + "\n"},
            "BYWAY_ADMIN_TOKEN has a space, a line break",
        ),
    ],
)
def test_missing_or_unsound_tokens_are_refused(settings, message):
    with pytest.raises(InvalidInput, match=message):
        Access(Settings(**settings))


@pytest.mark.parametrize(("given", "missing"), [("tls_key", "TLS_CERT"), ("tls_cert", "TLS_KEY")])
def test_half_of_the_tls_settings_never_means_plaintext(given, missing, tmp_path):
    with pytest.raises(InvalidInput, match=f"Set BYWAY_{missing}"):
        Server(Settings(**{given: tmp_path / "tls.pem"}), 0, {}, Health(lambda: True, lambda: True))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"kafka_security_protocol": "SASL_SSL"}, "KAFKA_USERNAME"),
        ({"kafka_ca_file": "absent"}, "KAFKA_CA_FILE"),
    ],
)
def test_an_incomplete_kafka_login_names_its_setting(settings, named):
    with pytest.raises(InvalidInput, match=f"BYWAY_{named}"):
        KafkaBus(Settings(**settings), 1, store=None)
