"""The model protocol, its client and its backends."""
