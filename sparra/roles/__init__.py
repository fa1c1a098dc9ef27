"""The models of a run, and what they are told."""
