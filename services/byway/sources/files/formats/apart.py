"""Runs the readers of binary formats in a process of their own.

A few bytes of such a file can ask a library for gigabytes, or make it abort. That ends only this process.
"""

import io
import json
import os
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import polars as pl

from byway.errors import InvalidInput
from byway.sources.files.formats.opening import MAX_EXPANSION, File, expands_too_far

# Linux holds a reader to this, and to MAX_EXPANSION times its file's size on top.
_BASE_MEMORY = 1536 << 20

# Frames by name. A reader takes a path and then anything that JSON can hold.
Frames = dict[str, pl.DataFrame]


class Apart:
    """The process, which starts when it is first needed and serves until `close`."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(
        self, file: File, what: str, reader: Callable[..., Frames], path: Path, *arguments: Any
    ) -> Frames:
        """What `reader` makes of the copy of `file` at `path`. Raises to refuse it as a `what`."""
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"},
            )
        asks, answers = self._process.stdin, self._process.stdout
        assert asks and answers
        request = [reader.__module__, reader.__name__, file.most_bytes, str(path.absolute()), arguments]
        asks.write(json.dumps(request).encode() + b"\n")
        asks.flush()
        if not (line := answers.readline()):
            self.close()
            raise InvalidInput(
                f"{file.name} is not a readable {what}: it is damaged, or needs far more memory than its "
                "size explains. Export it again, or as CSV."
            )
        match json.loads(line):
            case {"sizes": sizes}:
                bodies = {name: answers.read(size) for name, size in sizes.items()}
                return {name: _unpacked(body) for name, body in bodies.items()}
            case {"cause": cause}:
                raise InvalidInput(f"{file.name} is not a readable {what}: {cause}. Export it again.")
        raise expands_too_far(file.name)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with process:
                process.kill()


def size_as_text(rows: pl.DataFrame) -> int:
    """About how many bytes a frame of text would take as CSV."""
    return rows.height * rows.width + sum(int(cells.str.len_bytes().cast(pl.Int64).sum()) for cells in rows)


def _answer(module: str, reader: str, most_bytes: int, path: str, arguments: list[Any]) -> list[bytes]:
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        memory = _BASE_MEMORY + MAX_EXPANSION * Path(path).stat().st_size
        resource.setrlimit(resource.RLIMIT_DATA, (memory if hard < 0 else min(memory, hard), hard))
    head: dict[str, Any] = {}
    bodies = []
    try:
        frames: Frames = getattr(import_module(module), reader)(Path(path), *arguments)
        if sum(map(size_as_text, frames.values())) <= most_bytes:
            bodies = [_packed(rows) for rows in frames.values()]
            head = {"sizes": dict(zip(frames, map(len, bodies), strict=True))}
    except MemoryError:
        pass
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0].replace(path, Path(path).name)
        head = {"cause": cause[:300].rstrip(". ")}
    return [json.dumps(head).encode() + b"\n", *bodies]


def _packed(rows: pl.DataFrame) -> bytes:
    rows.write_ipc_stream(buffer := io.BytesIO())
    return buffer.getvalue()


def _unpacked(body: bytes) -> pl.DataFrame:
    try:
        return pl.read_ipc_stream(body)
    except pl.exceptions.ComputeError as error:
        # GDAL passes text on unchecked.
        raise UnicodeDecodeError("utf-8", b"", 0, 0, str(error)) from error


if __name__ == "__main__":
    for request in sys.stdin.buffer:
        sys.stdout.buffer.writelines(_answer(*json.loads(request)))
        sys.stdout.buffer.flush()
