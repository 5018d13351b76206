"""Checks of an import as a whole."""
