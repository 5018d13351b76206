"""When and where people go, counted in user-days: seasons, districts, change and flows."""
