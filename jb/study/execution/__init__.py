"""Runs the pending rows of a study."""
