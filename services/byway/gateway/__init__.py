"""One address for clients: gRPC, read-only JSON and the map."""
