"""Starting, listing and showing runs."""
