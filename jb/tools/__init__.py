"""The tools that a worker can call."""
