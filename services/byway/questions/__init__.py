"""Questions as Python callers put them, whether a server answers or `analyze()` does."""
