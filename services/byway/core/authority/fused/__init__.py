"""`fused`, Byway's default authority."""
