"""How well each person knows a city."""
