"""What every service stands on: the bus, the store, the worker loop and gRPC plumbing."""
