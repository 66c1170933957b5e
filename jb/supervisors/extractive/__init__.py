"""The `reader` supervisor, built on an extractive question-answering model."""
