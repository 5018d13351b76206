"""Obscurity, quality and seasons."""
