"""The study that a visitor works on: one object for its files and choices, and the widgets bound to it."""
