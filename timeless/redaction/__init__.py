"""Moves a flight into a consistent, pseudonymous world: find, replace, spread."""
