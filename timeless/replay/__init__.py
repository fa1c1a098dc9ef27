"""Runs a flight against an app, and judges the result."""
