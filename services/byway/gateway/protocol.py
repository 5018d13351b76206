"""uvicorn's fast HTTP parser, with the limit on headers that it lacks."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_BYTES = 64 << 10


class BoundedProtocol(HttpToolsProtocol):
    """No request has a body, so all that comes between the ends of two sets of headers is counted."""

    _unended_bytes = 0

    def data_received(self, data: bytes | memoryview) -> None:
        self._unended_bytes += len(data)
        super().data_received(data)
        if self._unended_bytes > _MOST_BYTES and not self.transport.is_closing():
            self.send_400_response(f"Shorten the request to {_MOST_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._unended_bytes = 0
        super().on_headers_complete()
