"""The failures that a caller can act on. Each message names the cause and the next step."""


class BywayError(Exception):
    """The base of Byway's errors. `status` names the gRPC status code that carries it."""

    status = "INTERNAL"


class InvalidInput(BywayError):
    """A file, record, option or setting is wrong."""

    status = "INVALID_ARGUMENT"


class NotFound(BywayError):
    """No such city, person, spot or source."""

    status = "NOT_FOUND"


class NotReady(BywayError):
    """The request is sound, but the stored data cannot answer it."""

    status = "FAILED_PRECONDITION"


class Unavailable(BywayError):
    """A server is out of reach. The same call is safe to repeat."""

    status = "UNAVAILABLE"


class Lagging(BywayError):
    """The deadline came before the answer was as fresh as asked."""

    status = "DEADLINE_EXCEEDED"


class OverLimit(BywayError):
    """A stated limit on size or concurrency was reached."""

    status = "RESOURCE_EXHAUSTED"


class Unauthenticated(BywayError):
    """The access token is missing or unknown."""

    status = "UNAUTHENTICATED"


class Denied(BywayError):
    """The access token is too weak for the call."""

    status = "PERMISSION_DENIED"
