"""Regions, latent groups, and who goes where."""
