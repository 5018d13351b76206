"""The spot tree, topics, obscurity and quality."""
