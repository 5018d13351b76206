"""Declares and computes frames. They are all in memory, where streaming a query costs more than it saves."""

import polars as pl


def schema_of(*groups: tuple[pl.DataType | type[pl.DataType], str]) -> pl.Schema:
    """From pairs of a type and its columns' names, separated by spaces."""
    return pl.Schema({name: dtype for dtype, names in groups for name in names.split()})


def collect(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory")


def collect_all(*queries: pl.LazyFrame) -> list[pl.DataFrame]:
    return pl.collect_all(queries, engine="in-memory")
