"""Servers that answer in the app's place."""
