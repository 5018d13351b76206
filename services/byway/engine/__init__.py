"""What every service stands on: the bus, the store, the commit and the worker loop."""
