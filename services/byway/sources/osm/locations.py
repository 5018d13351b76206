"""Where an extract's nodes are. Ways name their nodes by id, and a country has hundreds of millions."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import osmium

from byway.sources.osm.vicinity import Vicinity

# An entry of libosmium's `sparse_file_array`, in ten-millionths of a degree. Spare entries have the id 0.
_ENTRY = np.dtype([("id", "u8"), ("x", "i4"), ("y", "i4")])
_CHUNK_ENTRIES = 1_000_000


class Locations:
    """A handler that notes where nodes are, and then locates the ways that pass it.

    The index is in memory, or in the file at `path`.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._index = osmium.index.create_map(f"sparse_file_array,{path}" if path else "flex_mem")
        self.handler = osmium.NodeLocationsForWays(self._index)
        self.handler.ignore_errors()

    def within(self, near: Vicinity) -> Locations:
        """A second file with only the nodes in a vicinity.

        Whatever part of a file is looked up counts as memory in use, and a country's ways look up all of it.
        """
        assert self.path
        path = self.path.with_name("near")
        ordered, last = True, np.zeros(1, np.uint64)
        with self.path.open("rb") as whole, path.open("wb") as part:
            while len(nodes := np.fromfile(whole, _ENTRY, _CHUNK_ENTRIES)):
                nodes = nodes[near.covers(nodes["y"] / 1e7, nodes["x"] / 1e7) & (nodes["id"] > 0)]
                ids = np.append(last, nodes["id"])
                ordered, last = ordered and bool((ids[1:] >= ids[:-1]).all()), ids[-1:]
                nodes.tofile(part)
        if not ordered:
            np.memmap(path, _ENTRY).sort(order="id")
        return Locations(path)


@contextmanager
def index_file() -> Iterator[Path]:
    """A path for an index, in a temporary folder of its own."""
    with tempfile.TemporaryDirectory(prefix="byway-nodes-", ignore_cleanup_errors=True) as folder:
        try:
            yield Path(folder) / "all"
        finally:
            # libosmium never closes these, so deleting them alone would not free the disk.
            for path in Path(folder).iterdir() if os.name == "posix" else ():
                os.truncate(path, 0)
