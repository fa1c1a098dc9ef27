"""Puts the router into an app, and takes it out again."""
