"""Python: its lowering, and what its frameworks and libraries do."""
