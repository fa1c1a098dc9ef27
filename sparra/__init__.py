"""Sparra, a build harness: models propose, and the harness decides. All of it is internal: use the `sparra` command."""
