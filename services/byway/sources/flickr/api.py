"""Calls to the Flickr API: paced, counted, retried, and with the key kept out of every message."""

import logging
import time
from collections.abc import Callable, Mapping
from typing import Any

import httpx

from byway.errors import InvalidInput, Unauthenticated, Unavailable

# Flickr allows a key 3,600 calls an hour. An even pace holds that across runs too, with nothing to remember.
CALL_INTERVAL_S = 1.0
ATTEMPTS = 7
_FIRST_BACKOFF_S = 2.0
_LONGEST_BACKOFF_S = 3600.0
_TIMEOUT_S = 60.0
_BAD_KEY = 100
_PASSING_CODES = (0, 10, 105, 201)

Reply = dict[str, Any]

# httpx logs each request's address, of which the key is a part.
logging.getLogger("httpx").addFilter(lambda record: "api_key=" not in record.getMessage())


class BudgetSpent(Exception):
    """Every call that the user allowed has been made."""


class Refused(InvalidInput):
    """Flickr answered with an error that asking again will not cure."""

    def __init__(self, code: int, text: str) -> None:
        super().__init__(
            f"Flickr refused a call with error {code} ({text}). Check the topic and the key's rights, then "
            "run the same command to go on."
        )
        self.code = code


class _Passing(Exception):
    def __init__(self, cause: str, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


class Flickr:
    """One key at one endpoint. `calls` counts every request, retries too, and never exceeds `budget`."""

    def __init__(
        self,
        http: httpx.Client,
        url: str,
        key: str,
        budget: int | None = None,
        sleep: Callable[[float], None] = time.sleep,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.calls = 0
        self._http, self._url, self._key, self._budget = http, url, key, budget
        self._sleep, self._clock = sleep, clock
        self._next_call_at = clock()

    def call(self, method: str, subject: str, arguments: Mapping[str, str | int]) -> Reply:
        """The object named `subject` in the reply to flickr.`method`."""
        query = {
            **arguments,
            "method": f"flickr.{method}",
            "api_key": self._key,
            "format": "json",
            "nojsoncallback": 1,
        }
        for attempt in range(ATTEMPTS):
            self._take_turn()
            try:
                return self._request(query, subject)
            except _Passing as fault:
                cause = str(fault)
                wait_s = min(max(_FIRST_BACKOFF_S * 2**attempt, fault.wait_s), _LONGEST_BACKOFF_S)
                self._next_call_at = self._clock() + wait_s
        raise Unavailable(
            f"Flickr failed {ATTEMPTS} times running, the last with {cause}. Nothing is lost: run the same "
            "command later to go on."
        )

    def _take_turn(self) -> None:
        if self.calls == self._budget:
            raise BudgetSpent
        self._sleep(max(0.0, self._next_call_at - self._clock()))
        self._next_call_at = self._clock() + CALL_INTERVAL_S
        self.calls += 1

    def _request(self, query: Mapping[str, str | int], subject: str) -> Reply:
        try:
            response = self._http.get(self._url, params=query, timeout=_TIMEOUT_S)
        except httpx.InvalidURL, httpx.UnsupportedProtocol:
            raise InvalidInput("BYWAY_FLICKR_URL is not an https address. Correct or unset it.") from None
        except httpx.RequestError as error:
            raise _Passing(f"no answer ({type(error).__name__})") from None
        status = response.status_code
        if status == httpx.codes.TOO_MANY_REQUESTS or response.is_server_error:
            raise _Passing(f"HTTP {status}", number(response.headers.get("Retry-After")))
        if not response.is_success:
            raise InvalidInput(
                f"Flickr's address answered HTTP {status}. Check BYWAY_FLICKR_URL and the key."
            )
        try:
            body = response.json()
        except ValueError:
            body = None
        match body:
            case {"stat": "fail"}:
                raise self._failure(number(body.get("code")), str(body.get("message")))
            case {"stat": "ok"} if isinstance(body.get(subject), dict):
                return body[subject]
        raise _Passing("an unreadable reply")

    def _failure(self, code: int, text: str) -> Exception:
        if code == _BAD_KEY:
            return Unauthenticated("Flickr does not accept the key. Set BYWAY_FLICKR_KEY to a valid one.")
        if code in _PASSING_CODES:
            return _Passing(f"error {code}")
        return Refused(code, repr(text.replace(self._key, "[key]")[:200]))


def number(value: object) -> int:
    """A count, which Flickr writes as a number or as a string; 0 if it is neither."""
    return int(text) if (text := str(value)).isdecimal() else 0


def listed(reply: Reply, name: str) -> list[Reply]:
    """The objects in a reply's list, which Flickr leaves out when it is empty."""
    return [item for item in reply.get(name) or () if isinstance(item, dict)]
