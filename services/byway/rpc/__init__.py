"""gRPC plumbing: servers, channels and access tokens."""
