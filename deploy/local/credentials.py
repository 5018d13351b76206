"""Throwaway credentials for running the local servers with every protection on."""

import secrets
from pathlib import Path

from deploy.local.tools import run, tool


class Credentials:
    """A new CA, one certificate for loopback, one account for both servers, and the three tokens."""

    username = "byway"

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.password = secrets.token_hex(16)
        self.tokens = {role: secrets.token_hex(24) for role in ("reader", "writer", "admin")}
        self.ca, self.cert, self.key = folder / "ca.crt", folder / "tls.crt", folder / "tls.key"
        self.key_and_cert = folder / "tls.pem"
        ca_key = folder / "ca.key"
        new = (tool("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "30")
        run(
            *new, "-subj", "/CN=Byway test CA", "-keyout", ca_key, "-out", self.ca,
            "-addext", "keyUsage=critical,keyCertSign",
        )  # fmt: skip
        run(
            *new, "-subj", "/CN=localhost", "-keyout", self.key, "-out", self.cert,
            "-CA", self.ca, "-CAkey", ca_key,
            "-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
        )  # fmt: skip
        self.key_and_cert.write_text(self.key.read_text() + self.cert.read_text())

    @property
    def env(self) -> dict[str, str]:
        """A service's settings: tokens, TLS, and the account on a `Kafka` made with these credentials."""
        return {f"BYWAY_{role.upper()}_TOKEN": token for role, token in self.tokens.items()} | {
            "BYWAY_TLS_CERT": str(self.cert),
            "BYWAY_TLS_KEY": str(self.key),
            "BYWAY_TLS_CA": str(self.ca),
            "BYWAY_KAFKA_SECURITY_PROTOCOL": "SASL_SSL",
            "BYWAY_KAFKA_SASL_MECHANISM": "SCRAM-SHA-512",
            "BYWAY_KAFKA_USERNAME": self.username,
            "BYWAY_KAFKA_PASSWORD": self.password,
            "BYWAY_KAFKA_CA_FILE": str(self.ca),
        }
