"""Friendships in the graph file formats that networkx reads. Such a file is held in memory whole."""

import io
from collections.abc import Iterator

import polars as pl

from byway.errors import InvalidInput
from byway.sources.files.formats.objects import batches_of, flatten
from byway.sources.files.formats.opening import File
from byway.sources.files.table import Table

GRAPH_FORMATS = {
    ".graphml": "GraphML",
    ".gexf": "GEXF",
    ".gml": "GML",
    ".net": "Pajek",
    ".adjlist": "adjacency list",
}


def graph_table(file: File) -> Table:
    """An undirected edge is a friendship in both directions."""
    import networkx as nx

    def read_gml(stream: io.BytesIO) -> nx.Graph:
        graph = nx.read_gml(stream, label="id")
        return nx.relabel_nodes(graph, nx.get_node_attributes(graph, "label"))

    suffix = file.plain_name.suffix
    read = {
        ".graphml": nx.read_graphml,
        ".gexf": nx.read_gexf,
        ".gml": read_gml,
        ".net": nx.read_pajek,
        ".adjlist": nx.read_adjlist,
    }[suffix]

    with file.open() as stream:
        content = io.BytesIO(stream.read())
    try:
        graph = read(content)
    except Exception as error:  # networkx does not check a file, and fails wherever it trips.
        cause = str(error)[:300] or "it is cut short"
        raise InvalidInput(
            f"{file.name} is not readable as {GRAPH_FORMATS[suffix]}: {cause}. Export it again."
        ) from error

    def batches() -> Iterator[pl.DataFrame]:
        edges = graph.to_directed(as_view=True).edges(data=True)
        rows = (flatten({"user_id": person, "friend_id": friend, **data}) for person, friend, data in edges)
        return batches_of(file.name, enumerate(rows, 1))

    return Table(file.name, GRAPH_FORMATS[suffix], "edge", batches)
