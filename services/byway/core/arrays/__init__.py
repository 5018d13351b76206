"""Keyed columns, hashes and counts: the in-memory forms that every model uses."""
