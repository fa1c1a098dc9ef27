"""What the harness establishes by itself."""
