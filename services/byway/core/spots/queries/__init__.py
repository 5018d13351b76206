"""Questions about a city's spots, answered from its result tables."""
