"""A shard's state, and the one protocol that moves it on."""
