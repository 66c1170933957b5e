"""Redaction: the one filter between the user's text and any model, index or store."""

from jb.vault.redaction.redactor import Redactor, Segment
from jb.vault.redaction.spans import PLACEHOLDER

__all__ = ["PLACEHOLDER", "Redactor", "Segment"]
