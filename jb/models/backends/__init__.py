"""Implementations of the model protocol."""
