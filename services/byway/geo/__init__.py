"""The gazetteer, boundaries and grids."""
