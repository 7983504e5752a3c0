"""One module a format, each listed in `known_formats`."""
