"""The privacy boundary: reads notes, applies exclusions and redacts secrets."""
