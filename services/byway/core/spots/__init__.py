"""A city's spots: where they are, what they are called, and how they score."""
