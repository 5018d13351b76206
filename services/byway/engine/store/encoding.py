"""Frames as bytes, for events, the store and calls between services."""

import io
from collections.abc import Iterator, Sequence

import polars as pl

from byway.core.arrays.rows import selected

# Stores and events carry this number. A program refuses a higher one.
FORMAT = 1
# The one exception: a data folder has this number once a command has stored anything in it.
FOLDER_FORMAT = 2
# A piece aims at this share of its limit.
_FILL = 0.85


def encode(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    # The oldest layout copies out just the rows' own text. Newer ones share buffers with the frame that the
    # rows were taken from, which may hold a forgotten person's.
    frame.rechunk().write_ipc_stream(buffer, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return buffer.getvalue()


def decode(data: bytes, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """The frame, or some of its columns. Those that it was written without are null."""
    try:
        return pl.read_ipc_stream(data, columns=list(dict.fromkeys(columns)) if columns else None)
    except pl.exceptions.ColumnNotFoundError:
        return selected(pl.read_ipc_stream(data), columns or ())


def encode_pieces(frame: pl.DataFrame, limit: int) -> Iterator[tuple[pl.DataFrame, bytes]]:
    """Cuts `frame`, in order, into pieces that each encode to at most `limit` bytes."""
    # LZ4 about halves text, and leaves hashes as they are. Each piece tells how long to make the next.
    start, rows = 0, frame.height * limit // max(int(frame.estimated_size()), 1)
    while start < frame.height:
        piece = frame.slice(start, max(rows, 1))
        data = encode(piece)
        if len(data) <= limit or piece.height == 1:
            yield piece, data
            start += piece.height
        rows = min(int(piece.height * _FILL * limit / len(data)), 4 * piece.height)
