"""The Python client. Every `byway` command goes through it."""

from byway.client.outcomes import Erasure, SendResult
from byway.client.people import PeopleCalls
from byway.client.records import RecordCalls
from byway.client.spots import SpotCalls
from byway.client.visits import VisitCalls

__all__ = ["Client", "Erasure", "SendResult"]


class Client(VisitCalls, RecordCalls, PeopleCalls, SpotCalls):
    """Byway's API, from a deployment or from services in this process. Close it, or use it in a `with`.

    Failures are the exceptions in `byway.errors`. Writes return a write token, and reads take `wait`.
    """
