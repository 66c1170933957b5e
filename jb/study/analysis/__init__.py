"""Statistics and verdicts over the rows of a study."""
