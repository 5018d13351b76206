"""Runs a call again when the version that it reads is superseded, so that no answer mixes two."""

import time
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from google.protobuf.descriptor import MethodDescriptor

from byway.engine.store.manifests import Superseded
from byway.rpc.call import Call
from byway.rpc.server import Handler

_PAUSE_S = 0.01


def on_one_version(method: MethodDescriptor, handler: Handler) -> Handler:
    """A handler must read before it writes. A stream is repeated only until its first message."""

    def unary(request: Any, call: Call) -> Any:
        return _repeated(lambda: handler(request, call), call)

    def streaming(request: Any, call: Call) -> Iterator[Any]:
        def begin() -> Iterator[Any]:
            answers = handler(request, call)
            return chain(list(islice(answers, 1)), answers)

        return _repeated(begin, call)

    return handler if method.client_streaming else streaming if method.server_streaming else unary


def _repeated(attempt: Callable[[], Any], call: Call) -> Any:
    while True:
        try:
            return attempt()
        except Superseded:
            if time.monotonic() > call.deadline or not call.active():
                raise
            time.sleep(_PAUSE_S)
