"""From files to a stated design."""
