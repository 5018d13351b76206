"""The friendship graph, stated homes and the paper's social score."""
