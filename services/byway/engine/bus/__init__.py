"""The log of events between services."""
