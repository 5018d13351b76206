"""Who may call what: three tokens, or with none, anyone on loopback."""

import hmac
import ipaddress
import re

from byway.errors import Denied, InvalidInput, Unauthenticated
from byway.settings import Settings, reveal
from byway.v1.common_pb2 import ROLE_ADMIN, ROLE_READER, ROLE_WRITER

_NAMES = {ROLE_READER: "reader", ROLE_WRITER: "writer", ROLE_ADMIN: "admin"}
_MIN_TOKEN_CHARS = 16


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class Access:
    def __init__(self, settings: Settings) -> None:
        tokens = {role: reveal(getattr(settings, f"{name}_token")) for role, name in _NAMES.items()}
        self._tokens = {role: token.encode() for role, token in tokens.items() if token}
        for role, token in tokens.items():
            if token and not re.fullmatch(r"[!-~]+", token):
                raise InvalidInput(
                    f"BYWAY_{_NAMES[role].upper()}_TOKEN has a space, a line break or a character that "
                    "is not ASCII. Remove that."
                )
        if len(self._tokens) < len(tokens) and not is_loopback(settings.host):
            raise InvalidInput(
                f"Byway will not listen on {settings.host} without access control. Set BYWAY_READER_TOKEN, "
                "BYWAY_WRITER_TOKEN and BYWAY_ADMIN_TOKEN."
            )
        if self._tokens and ROLE_ADMIN not in self._tokens:
            raise InvalidInput("Set BYWAY_ADMIN_TOKEN too: the services call each other with it.")
        values = self._tokens.values()
        if len(set(values)) < len(values) or any(len(token) < _MIN_TOKEN_CHARS for token in values):
            raise InvalidInput(
                f"The access tokens must differ, and have {_MIN_TOKEN_CHARS} characters or more. "
                "Make each with `openssl rand -hex 24`."
            )

    def check(self, token: str | None, needed: int) -> int:
        """The role of `token`, if it is at least `needed`."""
        if not self._tokens:
            return ROLE_ADMIN
        given = (token or "").encode()
        role = max(
            (role for role, known in self._tokens.items() if hmac.compare_digest(given, known)), default=None
        )
        if role is None:
            raise Unauthenticated(
                f"The access token is {'unknown' if token else 'missing'}. Set BYWAY_TOKEN to a valid one."
            )
        if role < needed:
            raise Denied(f"This call needs the {_NAMES[needed]} token, not the {_NAMES[role]} token.")  # type: ignore[index]
        return role


def bearer(header: str | None) -> str | None:
    scheme, _, token = (header or "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None
