import ssl

import httpx
import pytest
from pydantic import SecretStr

from byway.errors import InvalidInput
from byway.gateway.web import listen
from deploy.local.credentials import Credentials
from tests.gateway.town import CITY, gateway

PATHS = ("spots", "spots.csv", "spots/Koi Pond", "spots/Koi Pond/alternatives", "cells", "topics", "events")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example:7480"},
    ],
)
def test_a_request_from_another_site_is_refused(web, headers):
    answer = web.get(f"{CITY}/spots", headers=headers)
    assert answer.status_code == 403
    assert "access-control-allow-origin" not in answer.headers


def test_the_page_runs_only_its_own_scripts_and_errors_are_not_stored(web):
    policy = web.get("").headers["content-security-policy"]
    assert "script-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    assert web.get("api/cities/nowhere/spots").headers["cache-control"] == "no-store"


def test_with_tokens_and_tls_every_answer_needs_both(town, tmp_path):
    made = Credentials(tmp_path)
    tokens = {f"{role}_token": SecretStr(token) for role, token in made.tokens.items()}
    trust = ssl.create_default_context(cafile=made.ca)
    with (
        gateway(town, tls_cert=made.cert, tls_key=made.key, **tokens) as address,
        httpx.Client(base_url=address, verify=trust, trust_env=False, timeout=60) as web,
    ):

        def code(path, token):
            with web.stream(
                "GET", path, headers={"Authorization": f"Bearer {token}"} if token else {}
            ) as answer:
                return answer.status_code

        for path in ("api/cities", *(f"{CITY}/{each}" for each in PATHS)):
            assert [code(path, token) for token in (None, "wrong", made.tokens["reader"])] == [401, 401, 200]
        assert code("", None) == 200
        with pytest.raises(httpx.TransportError):
            web.get(address.replace("https", "http"))


def test_a_port_that_is_taken_is_named():
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InvalidInput, match=f"127.0.0.1:{port}.*another port"):
            listen("127.0.0.1", port)
