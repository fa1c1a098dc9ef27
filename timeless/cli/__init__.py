"""The `timeless` command. It renders results, and decides nothing."""
