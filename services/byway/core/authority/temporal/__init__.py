"""Each person's visit history."""
