"""The `sparda` command."""
