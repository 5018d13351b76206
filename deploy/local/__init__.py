"""Real servers on loopback, with nothing installed but Python: for tests and for trying Byway."""
