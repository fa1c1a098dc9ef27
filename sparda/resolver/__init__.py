"""Runs summaries symbolically, whatever language they came from."""
