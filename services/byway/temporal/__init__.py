"""Each person's visit history and the temporal score."""
