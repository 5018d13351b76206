"""From clusters to real places: those on a map, those that people name, and stretches of street."""
