"""Answers code that runs past the end of a recording, from what flights have seen. What they haven't is unknown."""
