"""When a worker steps, scores and refits."""
