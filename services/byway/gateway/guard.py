"""What every HTTP request must pass, and the headers that every answer gets."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from byway.errors import BywayError, Denied, OverLimit, Unauthenticated
from byway.gateway.endpoints import error_response
from byway.gateway.page import content_policy
from byway.rpc.access import Access, bearer, is_loopback
from byway.settings import Settings
from byway.v1.common_pb2 import ROLE_READER

_MOST_ADDRESS_BYTES = 4096


class Guard:
    """ASGI middleware. The page's own files hold no data, so only `/api` needs a token."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._access = app, Access(settings)
        self._tokenless = settings.admin_token is None
        headers = {
            "Content-Security-Policy": content_policy(settings, "'self'", "'self'")
            + "; frame-ancestors 'none'",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }
        self._headers = Headers(headers).raw

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        data = scope["path"].startswith("/api")

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = message["headers"] = [*message["headers"], *self._headers]
                if not any(name == b"cache-control" for name, _ in headers):
                    headers.append((b"cache-control", b"no-store" if data else b"no-cache"))
            await send(message)

        app = self._app
        if len(scope["raw_path"]) + len(scope["query_string"]) > _MOST_ADDRESS_BYTES:
            app = error_response(OverLimit(f"Shorten the address to {_MOST_ADDRESS_BYTES:,} bytes."), 414)
        elif refusal := self._refusal(Headers(scope=scope), data):
            app = error_response(refusal)
        await app(scope, receive, marked)

    def _refusal(self, headers: Headers, data: bool) -> BywayError | None:
        host = headers.get("host", "")
        # Another site can point its own name at 127.0.0.1, but it cannot change the name that is sent.
        if self._tokenless and not is_loopback(_host_name(host)):
            return Denied(
                "Without access tokens, Byway answers only to localhost. Use that name, or set tokens."
            )
        if not data:
            return None
        site, origin = headers.get("sec-fetch-site", "none"), headers.get("origin")
        if site not in ("same-origin", "none") or (origin and origin.partition("://")[2] != host):
            return Denied("Pages of other sites may not read this API. Call it from your own server.")
        try:
            self._access.check(bearer(headers.get("authorization")), ROLE_READER)
        except Unauthenticated:
            return Unauthenticated(
                "The access token is missing or unknown. Send `Authorization: Bearer TOKEN`."
            )
        return None


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
