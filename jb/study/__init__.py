"""Runs questions under several kinds of supervision, grades the answers and compares the results."""

lazy from jb.study import evouna

__all__ = ["evouna"]
