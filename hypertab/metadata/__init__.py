"""Metadata cells, as people write them -> typed columns."""
