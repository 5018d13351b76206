"""Frames as bytes, for events, the store and calls between services."""

import io
from collections.abc import Iterator, Sequence

import polars as pl

from byway.core.arrays.rows import selected

# Stores and events carry this number. A program refuses a higher one.
FORMAT = 1
# The one exception: a data folder has this number once a command has stored anything in it.
FOLDER_FORMAT = 2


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
    # LZ4 about halves most frames; a piece that is still too large is cut again.
    count = min(frame.height, int(frame.estimated_size()) // (limit * 3 // 2) + 1)
    for piece in frame.iter_slices(-(-frame.height // count)) if count else ():
        data = encode(piece)
        if len(data) <= limit or piece.height == 1:
            yield piece, data
        else:
            for half in piece.iter_slices((piece.height + 1) // 2):
                yield from encode_pieces(half, limit)
