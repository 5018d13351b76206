"""Byway finds the spots that locals love and visitors miss."""
