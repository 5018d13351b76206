"""Tests that share one run of the production overlay. As a package, they stop it when they end."""
