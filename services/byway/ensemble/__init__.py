"""Labels and authority: the one place where the three models meet."""
