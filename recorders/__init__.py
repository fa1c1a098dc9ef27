"""One module per library: the hooks that put its calls on the tape. Internal."""
