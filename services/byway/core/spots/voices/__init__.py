"""Whose word counts for how much, so that a few new accounts decide nothing."""
