"""A run from its plan to its branch. It is always taken from the top, and finished steps answer from their files."""
