"""How handlers and other services read a worker's tables, and wait for them."""
