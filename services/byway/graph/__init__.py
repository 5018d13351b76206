"""The friendship graph, stated homes and the social score."""
