"""Search over the visible notes of a vault."""
