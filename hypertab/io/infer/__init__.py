"""Every guess about a file: its role, its orientation, its units, and which of its fields are taxa."""
