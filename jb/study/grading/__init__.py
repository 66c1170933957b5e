"""Decides whether an answer is correct."""
