"""The way of a write to the input topic: validation, shared batches, and receipts."""
