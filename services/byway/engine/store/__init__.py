"""Documents, and the ledgers that are kept in them."""
