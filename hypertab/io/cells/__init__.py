"""Bytes -> cells: compression, delimited text and workbooks."""
