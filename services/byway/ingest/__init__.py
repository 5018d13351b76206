"""Validates and archives records, and routes photos to the tracked cities."""
