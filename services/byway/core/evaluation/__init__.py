"""Judges a city's scores against known answers. It runs in the client, so the answers are never stored."""
