"""Talks to a model that has tools, through its provider's official SDK."""
