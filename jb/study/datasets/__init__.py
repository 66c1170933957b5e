"""Question sets and review cases."""
