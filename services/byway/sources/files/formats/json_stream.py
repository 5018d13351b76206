"""Walks a JSON document of any size, holding only a window of it."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from byway.errors import InvalidInput
from byway.sources.files.formats.objects import MAX_DEPTH
from byway.sources.files.table import MAX_ROW_CHARS

# Numbers stay as they were written, so that no long id is rounded.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
# Flickr wraps a reply in this call unless it is told not to.
JSONP_CALL = "jsonFlickrApi("
# This includes the record separator that starts each line of a GeoJSON sequence.
_SPACE = re.compile(r"\s*")
_MAX_WHOLE_CHARS = 128_000_000

Path = tuple[str, ...]


class JsonStream:
    """Yields a document's values whole where they fit the window, and piece by piece where they do not.

    For a value at the path `whole`, such as a feature with a long outline, the window grows.
    """

    def __init__(self, name: str, text: IO[str], whole: Path | None = None) -> None:
        self._whole = whole
        self._name = name
        self._text = text
        self._window = ""
        self._at = 0
        self._lines_before = 0
        self._ended = False

    def values(self) -> Iterator[tuple[Path, Any]]:
        """Each value with the keys that lead to it, where "[]" stands for any place in a list."""
        while self._peek():
            called = self._window.startswith(JSONP_CALL, self._at)
            self._at += len(JSONP_CALL) * called
            yield from self._value(())
            if called:
                self._take(")")

    def _value(self, path: Path) -> Iterator[tuple[Path, Any]]:
        opener = self._peek()
        try:
            value, self._at = DECODER.raw_decode(self._window, self._at)
        except RecursionError:
            raise self._broken(f"nested over {MAX_DEPTH} levels deep", self._at) from None
        except json.JSONDecodeError as error:
            if self._ended or opener not in "[{" or len(path) >= MAX_DEPTH:
                raise self._broken(error.msg.removesuffix(" at").lower(), error.pos) from None
            if path == self._whole:
                self._widen(error)
                yield from self._value(path)
                return
        else:
            yield path, value
            return
        closer = "]" if opener == "[" else "}"
        self._take(opener)
        while self._peek() != closer:
            key = "[]"
            if opener == "{":
                self._expect('"')
                [(_, key)] = self._value(path)
                self._take(":")
            yield from self._value((*path, key))
            if self._peek() != closer:
                self._take(",")
        self._take(closer)

    def _widen(self, error: json.JSONDecodeError) -> None:
        # A fault well before the window's end is the document's own.
        if len(self._window) - error.pos > MAX_ROW_CHARS:
            raise self._broken(error.msg.removesuffix(" at").lower(), error.pos) from None
        if len(self._window) - self._at > _MAX_WHOLE_CHARS:
            raise self._broken(f"an object of over {_MAX_WHOLE_CHARS:,} characters", self._at) from None
        more = self._text.read(len(self._window))
        self._window, self._ended = self._window + more, not more

    def _peek(self) -> str:
        """The next character that is not a space, or "" at the end, with a whole row in view beyond it."""
        while True:
            if space := _SPACE.match(self._window, self._at):
                self._at = space.end()
            if self._ended or len(self._window) - self._at > MAX_ROW_CHARS:
                return self._window[self._at : self._at + 1]
            more = self._text.read(2 * MAX_ROW_CHARS)
            self._ended = not more
            self._lines_before += self._window.count("\n", 0, self._at)
            self._window, self._at = self._window[self._at :] + more, 0

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._broken(f"expecting {mark!r}", self._at)

    def _take(self, mark: str) -> None:
        self._expect(mark)
        self._at += 1

    def _broken(self, cause: str, at: int) -> InvalidInput:
        line = self._lines_before + self._window.count("\n", 0, at) + 1
        return InvalidInput(
            f"{self._name} is not valid JSON: {cause} at line {line}, near "
            f"{self._window[max(0, at - 20) : at + 20]!r}. Mend it there, or export it again."
        )
