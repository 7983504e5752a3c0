"""Which taxa matter, and how HyperTab votes."""
