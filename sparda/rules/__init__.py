"""Judges one graph, or two."""
