"""Files that jb writes, always outside any vault."""
