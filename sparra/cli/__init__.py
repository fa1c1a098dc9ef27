"""The commands of `sparra`."""
