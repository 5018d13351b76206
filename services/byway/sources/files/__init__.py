"""Reads the files that people have into records, or refuses them with the cause."""
