"""Writes the Python side of a reproducer."""
